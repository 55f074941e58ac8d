//===- ShapeOps.cpp - TensorFlow's ops that make and rearrange tensors ----===//

#include "Importer.h"

#include "Builder/Generics.h"
#include "Builder/Types.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

Value tensorflow::emitVector(Emitter &e, Type element, ArrayRef<Index> elements,
                             ArrayRef<int64_t> shape) {
  Values integers = llvm::map_to_vector(
      elements, [&](Index each) { return e.integer(element, each); });
  return tensor::FromElementsOp::create(
      e, RankedTensorType::get(shape, element), integers);
}

static Results importConst(Node &node) {
  auto elements =
      dyn_cast_if_present<DenseElementsAttr>(node.getAttribute("value"));
  Type element = getResultElement(node);
  if (!elements || !element)
    return node.refuse()
           << "its value is not a dense tensor of numbers or strings";
  if (auto strings = dyn_cast<DenseStringElementsAttr>(elements))
    elements = DenseStringElementsAttr::get(elements.getType().clone(element),
                                            strings.getRawStringData());
  return Values{arith::ConstantOp::create(node.e, elements)};
}

static Results importReshape(Node &node) {
  Emitter &e = node.e;
  std::optional<SmallVector<Index>> sizes = node.getIndices(1);
  if (!sizes)
    return node.refuse() << "the rank of its result is not known";
  auto *unknown = llvm::find_if(
      *sizes, [](Index size) { return size.getConstant() == -1; });
  if (unknown != sizes->end()) {
    *unknown = e.index(1);
    *unknown = e.product(e.dims(node.operands[0])) / e.product(*sizes).max(1);
  }
  int64_t count = 1;
  for (Index size : *sizes)
    count = size.getConstant() && count >= 0 ? count * *size.getConstant() : -1;
  RankedTensorType type = getTensorType(node.operands[0]);
  if (count >= 0 && type.hasStaticShape() && type.getNumElements() != count)
    return node.refuse() << "it changes the number of elements";
  return Values{emitReshape(e, node.operands[0], *sizes)};
}

/// The one element of a constant operand, counted from the end of `rank` if
/// negative.
static std::optional<int64_t> getAxis(Node &node, unsigned operand,
                                      int64_t rank) {
  std::optional<SmallVector<int64_t>> axis = node.getConstants(operand);
  if (!axis || axis->size() != 1 || axis->front() < -rank ||
      axis->front() >= rank)
    return std::nullopt;
  return (axis->front() + rank) % rank;
}

static Value emitNewAxis(Emitter &e, Value tensor, int64_t axis) {
  SmallVector<Index> sizes = e.dims(tensor);
  sizes.insert(sizes.begin() + axis, e.index(1));
  return emitReshape(e, tensor, sizes);
}

static Results importSqueeze(Node &node) {
  auto axes = dyn_cast_if_present<ArrayAttr>(node.getAttribute("squeeze_dims"));
  SmallVector<Index> all = node.e.dims(node.operands[0]), kept;
  for (auto [dim, size] : llvm::enumerate(all)) {
    auto names = [&](Attribute axis) {
      auto number = dyn_cast<IntegerAttr>(axis);
      return number && (number.getInt() + all.size()) % all.size() == dim;
    };
    bool isAny = !axes || axes.empty();
    if (isAny && !size.getConstant())
      return node.refuse() << "the rank of its result is not known";
    if (isAny ? size.getConstant() != 1 : llvm::none_of(axes, names))
      kept.push_back(size);
  }
  return Values{emitReshape(node.e, node.operands[0], kept)};
}

/// `parts` end to end along `axis`.
static Value emitConcat(Node &node, ArrayRef<Value> parts, int64_t axis) {
  SmallVector<Index> elements;
  for (Value part : parts) {
    Node one = {node.e, node.op, node.name, {part}};
    std::optional<SmallVector<Index>> own = one.getIndices(0);
    if (!own)
      return tensor::ConcatOp::create(node.e, axis, parts);
    llvm::append_range(elements, *own);
  }
  return emitVector(node.e, getResultElement(node), elements,
                    std::ssize(elements));
}

static Results importIdentity(Node &node) { return node.operands; }

static Results importSizes(Node &node) {
  Emitter &e = node.e;
  Type element = getResultElement(node);
  if (!element.isSignlessInteger())
    return node.refuse() << "its result must hold integers";
  SmallVector<Index> sizes = e.dims(node.operands[0]);
  if (node.name == "Shape")
    return Values{emitVector(e, element, sizes, std::ssize(sizes))};
  return Values{emitVector(
      e, element,
      node.name == "Size" ? e.product(sizes) : e.index(std::ssize(sizes)), {})};
}

/// An operand that gives the sizes of the result.
static FailureOr<SmallVector<Index>> getShape(Node &node, unsigned operand) {
  std::optional<SmallVector<Index>> sizes = node.getIndices(operand);
  if (!sizes)
    return node.refuse() << "the rank of its result is not known";
  for (Index size : *sizes)
    if (failed(node.check(size >= 0, "a size is negative")))
      return failure();
  return *sizes;
}

static Results importFill(Node &node) {
  Emitter &e = node.e;
  FailureOr<SmallVector<Index>> sizes = getShape(node, 0);
  if (failed(sizes))
    return failure();
  if (getRank(node.operands[1]) != 0)
    return node.refuse() << "its value must be a scalar";
  Value element = e.load(node.operands[1], {});
  return Values{emitGenerate(e, emitEmpty(e, element.getType(), *sizes),
                             [&](ArrayRef<Index>) { return element; })};
}

static Results importLike(Node &node) {
  Emitter &e = node.e;
  Type element = getResultElement(node);
  if (!element.isIntOrFloat())
    return node.refuse() << "it is not supported for " << element;
  return Values{
      emitFilled(e, e.constant(getSignless(element), node.name == "OnesLike"),
                 element, e.dims(node.operands[0]))};
}

static Results importRange(Node &node) {
  Emitter &e = node.e;
  Type element = getResultElement(node);
  SmallVector<Index> bounds;
  for (unsigned operand : llvm::seq(3U))
    if (auto scalar = node.getIndices(operand); scalar && scalar->size() == 1)
      bounds.push_back(scalar->front());
  if (bounds.size() != 3 || !element.isSignlessInteger())
    return node.refuse() << "its operands must be single integers";
  Index start = bounds[0], step = bounds[2];
  auto forwards = [&](Index x) {
    return e.select(step < 0, e.index(0) - x, x);
  };
  Index span = forwards(bounds[1] - start);
  if (failed(node.check((step != 0) & (span >= 0),
                        "its delta must lead from its start to its limit")))
    return failure();
  Index length =
      step.getConstant() == 1 ? span : span.ceilDiv(forwards(step).max(1));
  return Values{emitElementwise(
      e, {}, element, length, [&](ValueRange, ArrayRef<Index> at) {
        return e.integer(element, start + at[0] * step);
      })};
}

/// "Tile" and "BroadcastTo", each of which repeats its operand.
static Results importRepetition(Node &node) {
  Emitter &e = node.e;
  FailureOr<SmallVector<Index>> sizes = getShape(node, 1);
  if (failed(sizes) || failed(checkNumbers(node)))
    return failure();
  SmallVector<Index> own = e.dims(node.operands[0]);
  bool isTile = node.name == "Tile";
  if (isTile ? sizes->size() != own.size() : sizes->size() < own.size())
    return node.refuse() << "its sizes do not fit its operand's rank";
  for (auto [size, given] :
       llvm::zip(llvm::reverse(*sizes), llvm::reverse(own))) {
    if (failed(node.check(isTile ? size.canMultiply(given)
                                 : (given == 1) | (given == size),
                          "its sizes do not fit its operand's")))
      return failure();
    size = isTile ? size * given : size;
  }
  Value source = emitSignless(e, node.operands[0]);
  return Values{emitElementwise(
      e, {}, getTensorType(node.operands[0]).getElementType(), *sizes,
      [&](ValueRange, ArrayRef<Index> point) {
        Values indices;
        for (auto [at, size] :
             llvm::zip_equal(point.take_back(own.size()), own))
          indices.push_back(isTile ? at % size.max(1)
                                   : e.select(size == 1, 0, at));
        return e.load(source, indices);
      })};
}

/// "Pack", "ConcatV2" and "ExpandDims", each of which has one axis.
static Results importAlongAxis(Node &node) {
  Emitter &e = node.e;
  Values &operands = node.operands;
  bool isPack = node.name == "Pack";
  bool isConcat = node.name == "ConcatV2";
  if (operands.size() < 1U + isConcat)
    return node.refuse() << "it has nothing to join";
  int64_t rank = getRank(operands[0]) + !isConcat;
  std::optional<int64_t> axis =
      isPack ? (node.getInteger("axis") % rank + rank) % rank
             : getAxis(node, operands.size() - 1, rank);
  if (!axis)
    return node.refuse() << "its axis must be a constant within the rank";
  auto isAlike = [&](Value part) {
    RankedTensorType type = getTensorType(part);
    return type.getRank() == getRank(operands[0]) &&
           type.getElementType() == getResultElement(node);
  };
  if (!llvm::all_of(ArrayRef(operands).drop_back(!isPack), isAlike))
    return node.refuse() << "its operands differ in rank or in type";
  if (isConcat)
    return Values{emitConcat(node, ArrayRef(operands).drop_back(), *axis)};
  if (!isPack)
    return Values{emitNewAxis(e, operands[0], *axis)};
  if (rank > 1 || !node.getIndices(0))
    for (Value &operand : operands)
      operand = emitNewAxis(e, operand, *axis);
  return Values{emitConcat(node, operands, *axis)};
}

ArrayRef<Rule> tensorflow::getShapeRules() {
  static constexpr Rule kRules[] = {{"BroadcastTo", importRepetition, 2},
                                    {"ConcatV2", importAlongAxis, -1},
                                    {"Const", importConst, 0},
                                    {"ExpandDims", importAlongAxis, 2},
                                    {"Fill", importFill, 2},
                                    {"Identity", importIdentity, 1},
                                    {"IdentityN", importIdentity, -1, -1},
                                    {"OnesLike", importLike, 1},
                                    {"Pack", importAlongAxis, -1},
                                    {"Range", importRange, 3},
                                    {"Rank", importSizes, 1},
                                    {"Reshape", importReshape, 2},
                                    {"Shape", importSizes, 1},
                                    {"Size", importSizes, 1},
                                    {"Squeeze", importSqueeze, 1},
                                    {"StopGradient", importIdentity, 1},
                                    {"Tile", importRepetition, 2},
                                    {"ZerosLike", importLike, 1}};
  return kRules;
}
