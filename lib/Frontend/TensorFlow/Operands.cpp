//===- Operands.cpp - Reading and checking an op's operands ---------------===//

#include "Importer.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

LogicalResult tensorflow::checkNumbers(const Node &node) {
  if (isa<StringType>(getResultElement(node)) ||
      !llvm::all_of(ValueRange(node.operands).getTypes(), isSupported))
    return node.refuse() << "segops has it only for numbers and booleans";
  return success();
}

bool tensorflow::getFlag(Node &node, StringRef key) {
  return node.getAttribute(key) == node.e.getBoolAttr(true);
}

bool tensorflow::holdsIndices(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return element.isSignlessInteger(32) || element.isSignlessInteger(64);
}

std::optional<Index> tensorflow::getScalar(const Node &node, unsigned operand) {
  Value scalar = node.operands[operand];
  if (getRank(scalar) != 0 || !holdsIndices(scalar))
    return std::nullopt;
  return node.e.loadIndex(scalar, {});
}

std::optional<int64_t> tensorflow::findAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

std::optional<int64_t> tensorflow::getAxis(const Node &node, unsigned operand,
                                           int64_t rank) {
  std::optional<SmallVector<int64_t>> axis = node.getConstants(operand);
  return axis && axis->size() == 1 ? findAxis(axis->front(), rank)
                                   : std::nullopt;
}

FailureOr<SmallVector<Index>> tensorflow::getShape(const Node &node,
                                                   unsigned operand) {
  std::optional<SmallVector<Index>> sizes = node.getIndices(operand);
  if (!sizes)
    return node.refuse() << "the rank of its result is not known";
  for (Index size : *sizes)
    if (failed(node.check(size >= 0, "a size is negative")))
      return failure();
  return *sizes;
}

FailureOr<SmallVector<Index>> tensorflow::getDenseShape(const Node &node,
                                                        unsigned operand) {
  Value indices = node.operands[0];
  if (getRank(node.operands[operand]) != 1 || getRank(indices) != 2 ||
      !holdsIndices(indices))
    return node.refuse() << "it needs a matrix of indices, and a dense shape";
  FailureOr<SmallVector<Index>> sizes = getShape(node, operand);
  if (failed(sizes))
    return failure();
  if (sizes->empty())
    return node.refuse() << "its dense shape is empty";
  if (failed(node.check(node.e.dim(indices, 1) == std::ssize(*sizes),
                        "its indices do not have the rank of its dense shape")))
    return failure();
  return sizes;
}

FailureOr<SmallVector<Index>> tensorflow::getNewShape(const Node &node,
                                                      unsigned operand,
                                                      ArrayRef<Index> from) {
  Emitter &e = node.e;
  std::optional<SmallVector<Index>> sizes = node.getIndices(operand);
  if (!sizes)
    return node.refuse() << "the rank of its result is not known";
  // A size that is copied from a tensor stays recognisable as that.
  auto isOpen = [&](Index size) {
    return isSizeOfTensor(size) ? e.boolean(false) : size == -1;
  };
  // If the new shape has a 0, TensorFlow leaves the zeros of both out.
  Bool hasZero = e.boolean(false);
  Index numOpen = e.index(0), known = e.index(1), all = e.index(1);
  for (Index size : *sizes) {
    hasZero = hasZero | (size == 0);
    numOpen = numOpen + e.select(isOpen(size), 1, 0);
    known = known * size.max(1);
  }
  for (Index size : from)
    all = all * e.select(hasZero, size.max(1), size);
  for (Index &size : *sizes)
    size = e.select(isOpen(size), all / known.max(1), size);

  auto [before, wasCountable] = emitCount(e, from);
  auto [after, isCountable] = emitCount(e, *sizes);
  if (failed(node.check(numOpen <= 1, "only one size may be -1")) ||
      failed(node.check(wasCountable & isCountable,
                        "a size is negative or too large")) ||
      failed(node.check(before == after, "it changes the number of elements")))
    return failure();
  return *sizes;
}

std::pair<Index, Bool> tensorflow::emitCount(Emitter &e,
                                             ArrayRef<Index> sizes) {
  Index product = e.index(1);
  Bool isCountable = e.boolean(true);
  for (Index size : sizes) {
    isCountable = isCountable & (size >= 0) & product.canMultiply(size);
    product = product * size;
  }
  return {product, isCountable};
}

Bool tensorflow::emitSameShape(Emitter &e, Value lhs, Value rhs) {
  Bool isSame = e.boolean(getRank(lhs) == getRank(rhs));
  SmallVector<Index> sizes = e.dims(lhs);
  for (auto [size, other] : llvm::zip(sizes, e.dims(rhs)))
    isSame = isSame & (size == other);
  return isSame;
}
