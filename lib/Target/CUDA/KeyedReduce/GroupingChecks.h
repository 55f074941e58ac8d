//===- GroupingChecks.h - Checks that share a reduction's kernel -*- C++
//-*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_KEYEDREDUCE_GROUPINGCHECKS_H
#define SEGOPS_LIB_TARGET_CUDA_KEYEDREDUCE_GROUPINGCHECKS_H

#include "Target/CUDA/Kernels.h"

namespace mlir::segops::simt {

/// The linalg ops just before a reduction that check its grouping. Each would
/// cost a launch, so the reduction's kernel runs them instead. It must then be
/// safe whatever the grouping holds.
class GroupingChecks {
public:
  explicit GroupingChecks(KeyedReduceOp op);

  /// The thread's share of the checks.
  void emit(const Thread &thread) const;
  /// For a reduction that has no kernel.
  void launchAlone(Emitter &e) const;
  void erase();

  /// If the order is among what is unchecked, the bound of its elements.
  /// Otherwise null.
  Value numRows;

private:
  /// In the order of the program.
  SmallVector<linalg::LinalgOp> loops;
};

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_KEYEDREDUCE_GROUPINGCHECKS_H
