//===- ShapeOps.cpp - TensorFlow's ops that make and rearrange tensors ----===//

#include "Importer.h"

#include "Builder/Generics.h"
#include "Builder/Types.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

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

Value tensorflow::emitCopy(Emitter &e, Value tensor) {
  return bufferization::AllocTensorOp::create(e, getTensorType(tensor),
                                              ValueRange(), tensor);
}

Value tensorflow::emitSplat(Emitter &e, Value scalar, ArrayRef<Index> sizes) {
  Indexed read = {scalar, AffineMap::get(sizes.size(), 0, e.getContext())};
  return emitPointwise(e, read, getElementTypeOrSelf(scalar), sizes,
                       [](ValueRange x, ArrayRef<Index>) { return x[0]; });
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
  FailureOr<SmallVector<Index>> sizes =
      getNewShape(node, 1, node.e.dims(node.operands[0]));
  if (failed(sizes))
    return failure();
  return Values{emitReshape(node.e, node.operands[0], *sizes)};
}

static Value emitNewAxis(Emitter &e, Value tensor, int64_t axis) {
  SmallVector<Index> sizes = e.dims(tensor);
  sizes.insert(sizes.begin() + axis, e.index(1));
  return emitReshape(e, tensor, sizes);
}

static Results importSqueeze(Node &node) {
  SmallVector<Index> sizes = node.e.dims(node.operands[0]), kept;
  SmallVector<int64_t> axes;
  if (auto given =
          dyn_cast_if_present<ArrayAttr>(node.getAttribute("squeeze_dims"))) {
    for (Attribute each : given) {
      std::optional<int64_t> axis = getConstantIntValue(each);
      axis = axis ? findAxis(*axis, std::ssize(sizes)) : axis;
      if (!axis)
        return node.refuse() << "its axes must be within the rank";
      axes.push_back(*axis);
    }
  }
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (axes.empty() && !size.getConstant())
      return node.refuse() << "the rank of its result is not known";
    if (axes.empty() ? size.getConstant() != 1
                     : !llvm::is_contained(axes, static_cast<int64_t>(dim)))
      kept.push_back(size);
    else if (failed(node.check(size == 1, "a size that it removes is not 1")))
      return failure();
  }
  return Values{emitReshape(node.e, node.operands[0], kept)};
}

static Results importTranspose(Node &node) {
  int64_t rank = getRank(node.operands[0]);
  std::optional<SmallVector<int64_t>> order = node.getConstants(1);
  if (order)
    for (int64_t &axis : *order)
      axis = findAxis(axis, rank).value_or(rank);
  if (!order || getRank(node.operands[1]) != 1 || std::ssize(*order) != rank ||
      llvm::is_contained(*order, rank) || !isPermutationVector(*order))
    return node.refuse() << "its perm must be a constant order of all axes";
  return Values{emitTranspose(node.e, node.operands[0], *order)};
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

/// No gradient passes through integers. Unlike two bitcasts of tensors, these
/// loops do not cancel if the program is canonicalised first. They do fuse.
static Results importStopGradient(Node &node) {
  Emitter &e = node.e;
  Value input = node.operands[0];
  Type element = getElementTypeOrSelf(input);
  auto pair = dyn_cast<ComplexType>(element);
  Type real = pair ? pair.getElementType() : element;
  if (!isa<FloatType>(real))
    return node.operands;
  Type bits = e.getIntegerType(real.getIntOrFloatBitWidth());
  SmallVector<Index> sizes = e.dims(input);
  SmallVector<Indexed> parts;
  for (int part : llvm::seq(pair ? 2 : 1))
    parts.push_back(withOwnLoops(emitPointwise(
        e, withOwnLoops(input), bits, sizes,
        [&](ValueRange x, ArrayRef<Index>) {
          Value number = !pair       ? x[0]
                         : part == 0 ? Value(complex::ReOp::create(e, x[0]))
                                     : Value(complex::ImOp::create(e, x[0]));
          return arith::BitcastOp::create(e, bits, number);
        })));
  return Values{emitPointwise(
      e, parts, element, sizes, [&](ValueRange x, ArrayRef<Index>) -> Value {
        Values numbers = llvm::map_to_vector(x, [&](Value each) -> Value {
          return arith::BitcastOp::create(e, real, each);
        });
        return pair ? complex::CreateOp::create(e, pair, numbers[0], numbers[1])
                    : numbers[0];
      })};
}

static Results importSizes(Node &node) {
  Emitter &e = node.e;
  Type element = getResultElement(node);
  if (!element.isSignlessInteger())
    return node.refuse() << "its result must hold integers";
  SmallVector<Index> sizes = e.dims(node.operands[0]);
  if (node.name.ends_with("Shape"))
    return Values{emitVector(e, element, sizes, std::ssize(sizes))};
  return Values{emitVector(
      e, element,
      node.name == "Size" ? e.product(sizes) : e.index(std::ssize(sizes)), {})};
}

static Results importFill(Node &node) {
  FailureOr<SmallVector<Index>> sizes = getShape(node, 0);
  if (failed(sizes))
    return failure();
  if (getRank(node.operands[1]) != 0)
    return node.refuse() << "its value must be a scalar";
  return Values{emitSplat(node.e, node.operands[1], *sizes)};
}

static Results importLike(Node &node) {
  Emitter &e = node.e;
  Type element = getResultElement(node);
  if (failed(checkNumbers(node)))
    return failure();
  return Values{
      emitFilled(e, e.constant(getSignless(element), node.name == "OnesLike"),
                 element, e.dims(node.operands[0]))};
}

/// "Tile" and "BroadcastTo", each of which repeats its operand.
static Results importRepetition(Node &node) {
  Emitter &e = node.e;
  FailureOr<SmallVector<Index>> sizes = getShape(node, 1);
  if (failed(sizes))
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
  std::optional<int64_t> axis = isPack
                                    ? findAxis(node.getInteger("axis"), rank)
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
                                    {"Rank", importSizes, 1},
                                    {"Reshape", importReshape, 2},
                                    {"Shape", importSizes, 1},
                                    {"Size", importSizes, 1},
                                    {"Squeeze", importSqueeze, 1},
                                    {"StopGradient", importStopGradient, 1},
                                    {"Tile", importRepetition, 2},
                                    {"Transpose", importTranspose, 2},
                                    {"VariableShape", importSizes, 1},
                                    {"ZerosLike", importLike, 1}};
  return kRules;
}
