//===- Items.h - Running `item` regions in kernels --------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_ITEMS_H
#define SEGOPS_LIB_TARGET_CUDA_ITEMS_H

#include "Builder/Regions.h"

namespace mlir::segops::simt {

/// A `segops_internal.attempt` around `body`. Returns whether its checks hold.
Bool emitAttempt(Emitter &e, Index rank, function_ref<void()> body);

/// A kernel that only checks the items, if they have checks. Later kernels may
/// drop them, since none runs after one has failed.
void launchChecks(Emitter &e, Region &item, Index numItems);

/// The items that one thread takes together, so that their loads overlap.
struct Batch {
  Index first;
  int64_t stride, size;
  /// If set, at least 1. Items from here on stand in as the last, with key -1.
  std::optional<Index> limit;
};

/// Checks the items of `batch` one by one, so that a failure is reported.
/// Returns whether they all pass.
Bool checkItems(Emitter &e, Region &item, const Batch &batch);

/// Returns what `body` makes of the items of `batch`, or, if one of them fails
/// a check, what `onFailure` does. That must see to a `checkItems`: a long loop
/// saves registers by leaving it until the end.
Values tryItems(Emitter &e, Region &item, const Batch &batch, Checks checks,
                function_ref<Values(ArrayRef<Item>)> body,
                function_ref<Values()> onFailure);

/// Likewise, reporting a failure at once and then giving `otherwise`.
Values withItems(Emitter &e, Region &item, const Batch &batch,
                 ArrayRef<Value> otherwise,
                 function_ref<Values(ArrayRef<Item>)> body);

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_ITEMS_H
