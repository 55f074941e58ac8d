//===- GatheredRows.h - Fetching what a loop nest gathers -------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_GATHEREDROWS_H
#define SEGOPS_LIB_TARGET_CPU_GATHEREDROWS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::segops::cpu {

/// Makes each iteration of `loop` fetch the rows that a later one will gather.
void prefetchGatheredRows(scf::ForOp loop);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_GATHEREDROWS_H
