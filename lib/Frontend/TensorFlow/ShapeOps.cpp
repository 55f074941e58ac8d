//===- ShapeOps.cpp - TensorFlow's ops that make and rearrange tensors ----===//

#include "Importer.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

/// A vector whose elements stay known, so that they never go through memory.
static Value emitVector(Node &node, ArrayRef<Index> elements,
                        ArrayRef<int64_t> shape) {
  Type element = getResultElement(node);
  Values integers = llvm::map_to_vector(
      elements, [&](Index each) { return node.e.integer(element, each); });
  return tensor::FromElementsOp::create(
      node.e, RankedTensorType::get(shape, element), integers);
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
  return emitVector(node, elements, std::ssize(elements));
}

static Results importStridedSlice(Node &node) {
  Emitter &e = node.e;
  auto begins = node.getIndices(1), ends = node.getIndices(2);
  auto strides = node.getConstants(3);
  if (!begins || !ends || !strides || begins->size() != strides->size() ||
      ends->size() != strides->size() || strides->size() > 62 ||
      llvm::any_of(*strides, [](int64_t step) { return step < 1; }))
    return node.refuse() << "its strides must be positive constants";
  auto has = [&](StringRef mask, size_t i) {
    return (node.getInteger((mask + "_mask").str()) >> i & 1) != 0;
  };
  int64_t numNamed = llvm::count_if(llvm::seq(strides->size()), [&](size_t i) {
    return !has("new_axis", i) && !has("ellipsis", i);
  });
  SmallVector<Index> source = e.dims(node.operands[0]), offsets, sizes, shape;
  SmallVector<OpFoldResult> steps;
  auto take = [&](Index offset, Index size, int64_t step, bool isKept) {
    offsets.push_back(offset);
    sizes.push_back(size);
    steps.push_back(e.getIndexAttr(step));
    if (isKept)
      shape.push_back(size);
  };
  auto takeWhole = [&](int64_t count) {
    for (; count > 0 && sizes.size() < source.size(); --count)
      take(e.index(0), source[sizes.size()], 1, true);
  };
  for (size_t i : llvm::seq(strides->size())) {
    if (has("ellipsis", i) || has("new_axis", i)) {
      has("ellipsis", i) ? takeWhole(std::ssize(source) - numNamed)
                         : shape.push_back(e.index(1));
      continue;
    }
    if (sizes.size() == source.size())
      return node.refuse()
             << "it has more indices than its operand has dimensions";
    Index extent = source[sizes.size()];
    auto wrap = [&](Index at) { return e.select(at < 0, at + extent, at); };
    Index begin = has("begin", i) ? e.index(0) : wrap((*begins)[i]);
    if (has("shrink_axis", i)) {
      take(begin, e.index(1), 1, false);
      continue;
    }
    begin = has("begin", i) ? begin : begin.clamp(0, extent);
    Index end = has("end", i) ? extent : wrap((*ends)[i]).clamp(begin, extent);
    take(begin,
         (*strides)[i] == 1 ? end - begin
                            : (end - begin).ceilDiv((*strides)[i]),
         (*strides)[i], true);
  }
  takeWhole(std::ssize(source));

  if (auto elements = node.getIndices(0);
      elements && !source.empty() && (*strides)[0] == 1 && shape.size() <= 1) {
    std::optional<int64_t> first = offsets[0].getConstant(),
                           count = sizes[0].getConstant();
    if (first && count && *first >= 0 &&
        *first + *count <= std::ssize(*elements))
      return Values{emitVector(node, ArrayRef(*elements).slice(*first, *count),
                               splitSizes(shape).first)};
  }
  Value slice = node.operands[0];
  if (!llvm::equal(getValues(sizes), getValues(source)) ||
      !llvm::all_of(getValues(offsets), isZeroInteger))
    slice = tensor::ExtractSliceOp::create(
        e, slice, getAsOpFoldResult(getValues(offsets)),
        getAsOpFoldResult(getValues(sizes)), steps);
  return Values{emitReshape(e, slice, shape)};
}

static Results importFill(Node &node, std::optional<SmallVector<Index>> sizes,
                          Value element) {
  if (!sizes)
    return node.refuse() << "the rank of its result is not known";
  return Values{emitGenerate(node.e,
                             emitEmpty(node.e, element.getType(), *sizes),
                             [&](ArrayRef<Index>) { return element; })};
}

Imported tensorflow::importShapeOp(Node &node) {
  Emitter &e = node.e;
  Values &operands = node.operands;
  if (node.is("Const", 0))
    return importConst(node);
  if (node.is("Identity", 1) || node.is("StopGradient", 1) ||
      node.name == "IdentityN")
    return operands;
  if ((node.is("Shape", 1) || node.is("Size", 1)) &&
      !getResultElement(node).isSignlessInteger())
    return Results(node.refuse() << "its result must hold integers");
  if (node.is("Shape", 1))
    return Values{emitVector(node, e.dims(operands[0]), getRank(operands[0]))};
  if (node.is("Size", 1))
    return Values{emitVector(node, e.product(e.dims(operands[0])), {})};
  if (node.is("Reshape", 2))
    return importReshape(node);
  if (node.is("Squeeze", 1))
    return importSqueeze(node);
  if (node.is("StridedSlice", 4) &&
      getTensorType(operands[0]).getElementType() == getResultElement(node))
    return importStridedSlice(node);
  if (node.is("Fill", 2) && getRank(operands[1]) == 0)
    return importFill(node, node.getIndices(0), e.load(operands[1], {}));
  if ((node.is("ZerosLike", 1) || node.is("OnesLike", 1)) &&
      getResultElement(node).isSignlessIntOrFloat())
    return importFill(
        node, e.dims(operands[0]),
        e.constant(getResultElement(node), node.name == "OnesLike"));

  bool isPack = node.name == "Pack" && !operands.empty();
  bool isConcat = node.name == "ConcatV2" && operands.size() > 1;
  if (!isPack && !isConcat && !node.is("ExpandDims", 2))
    return std::nullopt;
  int64_t rank = getRank(operands[0]) + !isConcat;
  std::optional<int64_t> axis =
      isPack ? (node.getInteger("axis") % rank + rank) % rank
             : getAxis(node, operands.size() - 1, rank);
  if (!axis)
    return Results(node.refuse()
                   << "its axis must be a constant within the rank");
  auto isAlike = [&](Value part) {
    RankedTensorType type = getTensorType(part);
    return type.getRank() == getRank(operands[0]) &&
           type.getElementType() == getResultElement(node);
  };
  if (!llvm::all_of(ArrayRef(operands).drop_back(!isPack), isAlike))
    return Results(node.refuse() << "its operands differ in rank or in type");
  if (isConcat)
    return Values{emitConcat(node, ArrayRef(operands).drop_back(), *axis)};
  if (!isPack)
    return Values{emitNewAxis(e, operands[0], *axis)};
  if (rank > 1 || !node.getIndices(0))
    for (Value &operand : operands)
      operand = emitNewAxis(e, operand, *axis);
  return Values{emitConcat(node, operands, *axis)};
}
