//===- Arrays.cpp - Guards of ops on tensors and memrefs ------------------===//

#include "Guard.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::segops;

static void checkStaticSizes(Guard &guard, ArrayRef<Index> sizes,
                             ShapedType type) {
  Emitter &e = guard.e;
  for (auto [size, declared] : llvm::zip_equal(sizes, type.getShape()))
    if (ShapedType::isStatic(declared))
      guard.checkSize(size, e.index(declared));
}

static Index emitCheckedProduct(Guard &guard, ArrayRef<Index> sizes) {
  Index product = guard.e.index(1);
  for (Index size : sizes) {
    guard.check((size >= 0) & size.canMultiply(product),
                "size {0} is negative or too large", size);
    product = product * size;
  }
  return product;
}

static void checkProduct(Guard &guard, ArrayRef<Index> sizes, Index count) {
  Index product = emitCheckedProduct(guard, sizes);
  guard.check(product == count, "cannot reshape {0} elements into {1}",
              {count, product});
}

/// That the elements which a slice names are in `whole`.
static void guardSlice(Guard &guard, OffsetSizeAndStrideOpInterface op,
                       Value whole) {
  Emitter &e = guard.e;
  for (auto [offset, count, stride, size] :
       llvm::zip_equal(guard.getIndices(op.getMixedOffsets()),
                       guard.getIndices(op.getMixedSizes()),
                       guard.getIndices(op.getMixedStrides()), e.dims(whole))) {
    Index steps = count - 1, distance = stride.max(e.index(0) - stride);
    // The sum wraps around only to a negative number.
    Bool fits = (count > 0) & offset.isBelow(size) & (distance >= 0) &
                steps.canMultiply(distance) &
                (offset + steps * stride).isBelow(size);
    guard.check(
        fits | ((count == 0) & (offset >= 0) & (offset <= size)),
        "{0} elements from index {1}, in steps of {2}, are not within {3}",
        {count, offset, stride, size});
    // Bufferization could write in place to elements that share memory.
    if (isa<TensorType>(whole.getType()))
      guard.check((stride != 0) | (count <= 1),
                  "{0} elements cannot be 0 apart", count);
  }
}

template <typename OpTy>
static void guardInsertion(Guard &guard, OpTy op) {
  Emitter &e = guard.e;
  guardSlice(guard, op, op.getDest());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t sourceDim = 0;
  for (auto [dim, size] : llvm::enumerate(guard.getIndices(op.getMixedSizes())))
    if (!dropped[dim])
      guard.checkSize(e.dim(op.getSource(), sourceDim++), size);
}

static void checkOperands(Guard &guard, tensor::ExpandShapeOp op) {
  Emitter &e = guard.e;
  SmallVector<Index> sizes = guard.getIndices(op.getMixedOutputShape());
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices()))
    checkProduct(guard, ArrayRef(sizes).slice(group.front(), group.size()),
                 e.dim(op.getSrc(), static_cast<int64_t>(dim)));
}

static void checkOperands(Guard &guard, tensor::ReshapeOp op) {
  Emitter &e = guard.e;
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type || !op.getSource().getType().hasRank())
    return;
  SmallVector<Index> sizes;
  for (int64_t dim : llvm::seq(type.getRank())) {
    sizes.push_back(e.loadIndex(op.getShape(), {e.index(dim)}));
    if (!type.isDynamicDim(dim))
      guard.checkSize(sizes.back(), e.index(type.getDimSize(dim)));
  }
  checkProduct(guard, sizes, e.product(e.dims(op.getSource())));
}

static void checkOperands(Guard &guard, tensor::ConcatOp op) {
  Emitter &e = guard.e;
  SmallVector<Index> sizes = e.dims(op.getInputs().front());
  for (Value input : op.getInputs().drop_front())
    for (auto [dim, size] : llvm::enumerate(e.dims(input))) {
      if (dim == op.getDim())
        sizes[dim] = sizes[dim] + size;
      else
        guard.checkSize(size, sizes[dim]);
    }
  checkStaticSizes(guard, sizes, op.getType());
}

static void checkOperands(Guard &guard, tensor::PadOp op) {
  Emitter &e = guard.e;
  SmallVector<Index> sizes = e.dims(op.getSource());
  for (const auto &amounts : {op.getMixedLowPad(), op.getMixedHighPad()}) {
    for (auto [size, amount] :
         llvm::zip_equal(sizes, guard.getIndices(amounts))) {
      size = size + amount;
      guard.check((amount >= 0) & (size >= 0), "cannot pad by {0}", amount);
    }
  }
  checkStaticSizes(guard, sizes, op.getResultType());
}

static void checkOperands(Guard &guard,
                          bufferization::MaterializeInDestinationOp op) {
  if (!cast<ShapedType>(op.getDest().getType()).hasRank())
    return;
  SmallVector<Index> sizes = guard.e.dims(op.getDest());
  for (auto [found, expected] :
       llvm::zip_equal(guard.e.dims(op.getSource()), sizes))
    guard.checkSize(found, expected);
}

/// Its allocation would check the sizes, but fusion may leave it none, and loop
/// over a row whose size has overflowed.
static void checkOperands(Guard &guard, tensor::EmptyOp op) {
  if (op.getType().getRank() > 2)
    emitCheckedProduct(guard, guard.getIndices(op.getMixedSizes()));
}

static void guardElement(Guard &guard, Value array,
                         MutableOperandRange indices) {
  for (auto [index, size] : llvm::zip_equal(indices, guard.e.dims(array)))
    guard.checkIndex(index, size);
}

bool segops::guardArrayOp(Operation *op) {
  Guard guard(op);
  bool isKnown = true;
  TypeSwitch<Operation *>(op)
      .Case([&](tensor::ExtractOp op) {
        guardElement(guard, op.getTensor(), op.getIndicesMutable());
      })
      .Case([&](tensor::InsertOp op) {
        guardElement(guard, op.getDest(), op.getIndicesMutable());
      })
      .Case<memref::LoadOp, memref::StoreOp>([&](auto op) {
        guardElement(guard, op.getMemref(), op.getIndicesMutable());
      })
      .Case<tensor::ExtractSliceOp, memref::SubViewOp>(
          [&](auto op) { guardSlice(guard, op, op.getSource()); })
      .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
          [&](auto op) { guardInsertion(guard, op); })
      .Case<tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ReshapeOp,
            tensor::ConcatOp, tensor::PadOp,
            bufferization::MaterializeInDestinationOp>(
          [&](auto op) { checkOperands(guard, op); })
      .Default([&](Operation *) { isKnown = false; });
  return isKnown;
}
