//===- Hints.h - Steering LLVM and the caches -------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_HINTS_H
#define SEGOPS_LIB_TARGET_CPU_HINTS_H

#include "Builder/ItemReader.h"

namespace mlir::segops::cpu {

/// `condition`, which the code is laid out to expect.
Bool emitLikely(Bool condition);

/// `indices` may be out of bounds.
void emitPrefetch(Emitter &e, Value memref, ArrayRef<Value> indices);

/// After this much of a row, the hardware's prefetcher has noticed the stream.
inline constexpr int64_t kPrefetchedRowBytes = 4096;

/// Starts to fetch the part of `array` that `indices`, which may be out of
/// bounds, give the first dimensions of.
void emitRowPrefetch(Emitter &e, Value array, ArrayRef<Value> indices);

/// Likewise for the row of `input` that an item with those `scalars` reads, if
/// they pick one.
void emitRowPrefetch(Emitter &e, const ItemInput &input, ValueRange scalars);

/// How many items ahead to fetch a single element. That is further than any row
/// is fetched, since the element may be the number of a row.
inline constexpr int64_t kElementsAhead = 256;

/// Starts to fetch the single elements that `item` gathers from large arrays,
/// such as `weights[order[i]]`, for an item past `number` and below `count`.
void emitGatherPrefetch(Emitter &e, Region &item, Index number, Index count);

/// How far ahead to fetch an array that is read in order. The hardware does so
/// too, but stops at each page, and lags behind a loop that also misses.
inline constexpr int64_t kReadAhead = 4096;

/// Likewise for one of many that are written by turns, which it does not see.
inline constexpr int64_t kWriteAhead = 64;

/// Fetches about `bytes` beyond `count` rows of an array, if its rows are
/// short.
void emitPrefetchAhead(Emitter &e, Value memref, Index row, int64_t bytes,
                       int64_t count = 1);

/// Reads ahead in `arrays`, of which `count` items from `first` read their
/// rows.
void emitReadAhead(Emitter &e, ValueRange arrays, Index first,
                   int64_t count = 1);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_HINTS_H
