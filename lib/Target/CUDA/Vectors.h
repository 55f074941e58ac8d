//===- Vectors.h - A few neighbouring columns for each lane -----*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_VECTORS_H
#define SEGOPS_LIB_TARGET_CUDA_VECTORS_H

#include "Builder/ItemReader.h"
#include "Launch.h"

namespace mlir::segops::simt {

bool fitsInVectors(Type type);

/// One element as it is, and several as a vector; and the reverse.
Value emitPacked(Emitter &e, ValueRange elements);
Values emitUnpacked(Emitter &e, Value packed);

/// These reach neighbouring elements of the last dimension, which must be
/// aligned. What `isStreamed` is read once and not written, so the caches
/// should drop it first.
Values emitVectorLoad(Emitter &e, Value memref, ArrayRef<Value> indices,
                      int64_t length, bool isStreamed = false);
void emitVectorStore(Emitter &e, ValueRange elements, Value memref,
                     ArrayRef<Value> indices);

/// Whether each row of `memref` is contiguous, and starts at an address that is
/// a multiple of `length` elements.
Bool emitIsAligned(Emitter &e, Value memref, int64_t length);

/// How neighbouring columns reach an array.
enum class Reach : uint8_t {
  /// They all read one element.
  Shared,
  /// They read neighbouring elements, which one vector can hold.
  Contiguous,
  Scattered,
};
Reach getReach(Value memref, bool varies, bool isContiguous);

/// The element of `memref` for each of `length` columns. `getIndices` takes the
/// number of a column.
Values emitLoads(Emitter &e, Value memref, Reach reach, int64_t length,
                 function_ref<Values(int64_t)> getIndices,
                 bool isStreamed = false);

/// The longest vector, up to `most` elements, that divides a static `width` and
/// holds no more of `arrays` than one access can.
int64_t getVectorLength(Index width, ArrayRef<Value> arrays,
                        int64_t most = kVectorBytes);

/// Emits `body` for vectors of `length` if they divide `width` and `arrays` are
/// aligned; and for single elements too, if that is known only at run time.
void chooseVectors(Index width, ArrayRef<Value> arrays, int64_t length,
                   function_ref<void(int64_t length)> body);

/// The inputs of which neighbouring columns read one vector.
Values getContiguousInputs(const ItemReader &reader);

/// What `value` yields for `wanted` in each of `length` columns from `first`.
/// They must lie within the last dimension of the row.
SmallVector<Values> emitColumns(const ItemReader &reader, Index first,
                                ValueRange scalars, ArrayRef<Value> wanted,
                                int64_t length);

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_VECTORS_H
