//===- Chains.h - Ops that can share one loop over tiles --------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_TILES_CHAINS_H
#define SEGOPS_LIB_TARGET_CPU_TILES_CHAINS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::segops::cpu {

/// On the outer loop of a tiled chain, whose iterations may run at once.
inline constexpr StringLiteral kTilesAttrName = "segops.tiles";

/// Ops that have `RowUses` and equally many steps, in their order. Each reads
/// the others' results only by rows.
using Chain = SetVector<Operation *>;

/// Finds the chains that are worth tiling, and moves the ops of each together.
/// Checks keep their order, and no op moves above one.
SmallVector<Chain> gatherChains(Block &block);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_TILES_CHAINS_H
