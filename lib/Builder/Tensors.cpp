//===- Tensors.cpp - Making and reshaping tensors -------------------------===//

#include "Tensors.h"

#include "Dialect/Internal/Internal.h"
#include "Types.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

static ReassociationIndices getGroup(int64_t begin, int64_t end) {
  return llvm::to_vector<2>(llvm::seq(begin, end));
}

/// Constants as attributes, as `splitSizes` decides.
static SmallVector<OpFoldResult> getMixedSizes(Emitter &e,
                                               ArrayRef<Index> sizes) {
  auto [shape, dynamicSizes] = splitSizes(sizes);
  return getMixedValues(shape, dynamicSizes, e);
}

/// Upstream mistypes a reshape that merges a static 0 with a dynamic size.
/// There are no elements to keep, so such a tensor is made anew.
static bool isStaticallyEmpty(RankedTensorType type) {
  return llvm::is_contained(type.getShape(), 0);
}

static Value collapse(Emitter &e, Value tensor,
                      ArrayRef<ReassociationIndices> groups) {
  RankedTensorType type = getTensorType(tensor);
  if (!isStaticallyEmpty(type))
    return tensor::CollapseShapeOp::create(e, tensor, groups);
  SmallVector<Index> sizes = e.dims(tensor);
  auto merge = [&](ArrayRef<int64_t> group) {
    return e.product(ArrayRef(sizes).slice(group.front(), group.size()));
  };
  return emitEmpty(e, type.getElementType(),
                   llvm::map_to_vector(groups, merge));
}

static Value expand(Emitter &e, Value tensor,
                    ArrayRef<ReassociationIndices> groups,
                    ArrayRef<Index> sizes) {
  RankedTensorType type = getTensorType(tensor).clone(splitSizes(sizes).first);
  if (isStaticallyEmpty(type))
    return emitEmpty(e, type.getElementType(), sizes);
  // The op wants its source exactly as static as its result.
  tensor = emitCast(
      e, tensor,
      tensor::CollapseShapeOp::inferCollapsedType(type, groups).getShape());
  if (tensor.getType() == type)
    return tensor;
  return tensor::ExpandShapeOp::create(e, type, tensor, groups,
                                       getMixedSizes(e, sizes));
}

Value segops::emitEmpty(Emitter &e, Type element, ArrayRef<Index> sizes) {
  return tensor::EmptyOp::create(e, getMixedSizes(e, sizes), element);
}

Value segops::emitIndexVector(Emitter &e, ArrayRef<int64_t> elements) {
  return arith::ConstantOp::create(e, e.getIndexTensorAttr(elements));
}

Value segops::emitCast(Emitter &e, Value tensor, ArrayRef<int64_t> shape) {
  RankedTensorType type = getTensorType(tensor).clone(shape);
  if (type == tensor.getType())
    return tensor;
  return tensor::CastOp::create(e, type, tensor);
}

Value segops::emitBitcast(Emitter &e, Value tensor, Type element) {
  RankedTensorType type = getTensorType(tensor);
  if (type.getElementType() == element)
    return tensor;
  return tensor::BitcastOp::create(e, type.clone(element), tensor);
}

Value segops::emitSignless(Emitter &e, Value tensor) {
  return emitBitcast(e, tensor, getSignless(getElementTypeOrSelf(tensor)));
}

Value segops::emitRows(Emitter &e, Value tensor, Index first, Index count) {
  SmallVector<Index> sizes = e.dims(tensor);
  // Upstream refuses a constant offset at the end, even for an empty slice.
  if (sizes.front().getConstant() == 0)
    return tensor;
  sizes.front() = count;
  if (count.getConstant() == 0)
    return emitEmpty(e, getTensorType(tensor).getElementType(), sizes);
  SmallVector<OpFoldResult> offsets(sizes.size(), e.getIndexAttr(0));
  offsets.front() = getAsOpFoldResult(first.value);
  SmallVector<OpFoldResult> strides(sizes.size(), e.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(e, tensor, offsets,
                                        getMixedSizes(e, sizes), strides);
}

Value segops::emitFlatten(Emitter &e, Value tensor) {
  int64_t rank = getRank(tensor);
  if (rank == 0)
    return expand(e, tensor, {}, e.index(1));
  if (rank == 1)
    return tensor;
  return collapse(e, tensor, getGroup(0, rank));
}

Value segops::emitUnflatten(Emitter &e, Value vector, ArrayRef<Index> sizes) {
  if (sizes.empty())
    return tensor::CollapseShapeOp::create(e, emitCast(e, vector, {1}),
                                           ArrayRef<ReassociationIndices>());
  return expand(e, vector, getGroup(0, std::ssize(sizes)), sizes);
}

Value segops::emitToMatrix(Emitter &e, Value tensor, int64_t rowRank) {
  int64_t rank = getRank(tensor);
  if (rowRank == 0 || rowRank == rank) {
    Value vector = emitFlatten(e, tensor);
    SmallVector<Index> sizes = {e.index(1), e.index(1)};
    sizes[rowRank == 0 ? 1 : 0] = e.dim(vector, 0);
    return emitUnflatten(e, vector, sizes);
  }
  if (rank == 2)
    return tensor;
  return collapse(e, tensor, {getGroup(0, rowRank), getGroup(rowRank, rank)});
}

Value segops::emitFromMatrix(Emitter &e, Value matrix,
                             ArrayRef<Index> rowSizes) {
  if (rowSizes.empty())
    return emitFlatten(e, matrix);
  if (rowSizes.size() == 1)
    return matrix;
  SmallVector<Index> sizes = {e.dim(matrix, 0)};
  llvm::append_range(sizes, rowSizes);
  return expand(e, matrix, {getGroup(0, 1), getGroup(1, std::ssize(sizes))},
                sizes);
}

Value segops::emitFromMatrix(Emitter &e, Value matrix, ArrayRef<Index> sizes,
                             int64_t rowRank) {
  int64_t rank = std::ssize(sizes);
  if (rowRank == 1)
    return emitFromMatrix(e, matrix, sizes.drop_front());
  if (rowRank == 0 || rowRank == rank)
    return emitUnflatten(e, emitFlatten(e, matrix), sizes);
  return expand(e, matrix, {getGroup(0, rowRank), getGroup(rowRank, rank)},
                sizes);
}

bool segops::isReshape(Operation *op) {
  return isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp>(op) &&
         isa<RankedTensorType>(op->getOperand(0).getType()) &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

Value segops::skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

Value segops::skipCasts(Value tensor) {
  while (auto cast = tensor ? tensor.getDefiningOp<tensor::CastOp>() : nullptr)
    tensor = cast.getSource();
  return tensor;
}
