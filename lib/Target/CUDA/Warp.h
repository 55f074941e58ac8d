//===- Warp.h - What the threads of a block do together ---------*- C++ -*-===//
//
// Every lane of the warp, or every thread of the block, must take part.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CUDA_WARP_H
#define SEGOPS_LIB_TARGET_CUDA_WARP_H

#include "Launch.h"

namespace mlir::segops::simt {

/// The `value`, a scalar of any type, of the lane that `mode` picks by
/// `offset`.
Value emitShuffle(Emitter &e, Value value, gpu::ShuffleMode mode,
                  IndexOperand offset);

/// Combines the `values` of the lanes whose numbers differ only in the bits
/// `[firstBit, endBit)`. The lowest of them gets the total in their order, and
/// the others get it in another.
Values
emitAcrossLanes(Emitter &e, ArrayRef<Value> values, IndexOperand firstBit,
                IndexOperand endBit,
                function_ref<Values(ValueRange own, ValueRange other)> combine);

/// Whether `condition` holds in any lane.
Bool emitAnyLane(Bool condition);

/// Orders the memory accesses of a warp's lanes.
void emitWarpBarrier(Emitter &e);

/// A `segops_internal.arrive` of `count` warps. The last sees what any lane of
/// the others has written.
Bool emitArriveAsWarp(Index lane, Index counter, Index count);

/// The `active` lanes whose `digit`, of `numBits` bits, is this lane's.
struct Peers {
  Peers(const Thread &thread, Bool active, Index digit, Index numBits);

  Index count;
  /// How many of them are lower lanes.
  Index rank;
};

/// The commonest of the lanes' keys that are not negative, or `otherwise` if
/// no two lanes share one. They are `i32` or `i64`.
Index emitCommonestKey(const Thread &thread, Value key, int64_t otherwise);

/// The sum of a value over the earlier threads of the block, and over all.
struct BlockScan {
  BlockScan(const Thread &thread, Index value);

  Index before, total;
};

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_WARP_H
