//===- Hints.h - Steering LLVM and the caches -------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_HINTS_H
#define SEGOPS_LIB_TARGET_CPU_HINTS_H

#include "Support/Emitter.h"

namespace mlir::segops::cpu {

/// These apply to the loop that was emitted last. Left alone, LLVM unrolls
/// every loop and gives it several remainders, which is most of its time.
void keepRolled(Emitter &e);
/// Without a number of `lanes`, LLVM chooses it.
void keepOneVectorWide(Emitter &e, int32_t lanes = 0);

/// `condition`, which the code is laid out to expect.
Bool emitLikely(Bool condition);

/// `indices` may be out of bounds.
void emitPrefetch(Emitter &e, Value memref, ArrayRef<Value> indices);

/// After this much of a row, the hardware's prefetcher has noticed the stream.
inline constexpr int64_t kPrefetchedRowBytes = 1024;

/// Calls `prefetch` for a column in each line at the start of a row.
void forEachLineOfRow(Emitter &e, Index width, Type element,
                      function_ref<void(Index)> prefetch);

/// Starts to fetch a row of a matrix. `row` may be out of bounds.
void emitRowPrefetch(Emitter &e, Value matrix, Index row);

/// How far ahead to fetch an array that is read in order. The hardware does so
/// too, but stops at each page, and lags behind a loop that also misses.
inline constexpr int64_t kReadAhead = 2048;

/// Likewise for one of many that are written by turns, which it does not see.
inline constexpr int64_t kWriteAhead = 64;

/// Fetches about `bytes` beyond `count` rows of an array, if its rows are
/// short.
void emitPrefetchAhead(Emitter &e, Value memref, Index row, int64_t bytes,
                       int64_t count = 1);

/// Reads ahead in the arrays that an `item` region indexes by its number `i`.
void emitItemReadAhead(Emitter &e, Region &item, Index i);

/// Likewise for `count` items, and in the arrays of their `values` too.
void emitReadAhead(Emitter &e, Region &item, ArrayRef<Region *> values, Index i,
                   int64_t count = 1);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_HINTS_H
