//===- Vectors.h - A few neighbouring columns for each lane -----*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CUDA_VECTORS_H
#define SEGOPS_LIB_TARGET_CUDA_VECTORS_H

#include "Launch.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::segops::simt {

bool fitsInVectors(Type type);

/// One element as it is, and several as a vector; and the reverse.
Value emitPacked(Emitter &e, ValueRange elements);
Values emitUnpacked(Emitter &e, Value packed);

/// These reach neighbouring elements of the last dimension, which must be
/// aligned.
Values emitVectorLoad(Emitter &e, Value memref, ArrayRef<Value> indices,
                      int64_t length);
void emitVectorStore(Emitter &e, ValueRange elements, Value memref,
                     ArrayRef<Value> indices);

/// Whether each row of `memref` is contiguous, and starts at an address that is
/// a multiple of `length` elements.
Bool emitIsAligned(Emitter &e, Value memref, int64_t length);

/// A block of scalar code for one column of a row, which is its first argument.
class ColumnCode {
public:
  explicit ColumnCode(Block &block);

  /// The buffers that it reads or writes along a row.
  ArrayRef<Value> getRowBuffers() const { return rowBuffers.getArrayRef(); }

  /// Emits it for `length` columns from `first`, with vector accesses to those
  /// buffers. Returns what its values have become in each column.
  SmallVector<IRMapping> emit(Emitter &e, Index first,
                              ValueRange otherArguments, int64_t length) const;

private:
  Block &block;
  /// The ops that depend on the column, and those that go along a row.
  DenseSet<Operation *> varying, rowAccesses;
  SetVector<Value> rowBuffers;
};

} // namespace mlir::segops::simt

#endif // SEGOPS_LIB_TARGET_CUDA_VECTORS_H
