//===- ShapeOps.cpp - StableHLO's ops that make and reshape tensors -------===//

#include "Importer.h"

#include "Builder/Tensors.h"
#include "Builder/Types.h"
#include "Upstream/Resources.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

/// Those of the result: from the last operand if the op is dynamic, and else
/// from its type.
static FailureOr<SmallVector<Index>> getResultSizes(Node &node) {
  Emitter &e = node.e;
  RankedTensorType type = getResultType(node);
  if (!node.name.starts_with("dynamic_")) {
    if (!type.hasStaticShape())
      return node.refuse() << "its result must have a static shape";
    return llvm::map_to_vector(type.getShape(),
                               [&](int64_t n) { return e.index(n); });
  }
  std::optional<SmallVector<Index>> sizes =
      node.getIndices(node.operands.size() - 1);
  if (!sizes || std::ssize(*sizes) != type.getRank())
    return node.refuse()
           << "its shape must be an i32 or an i64 for each dimension";
  for (auto [size, declared] : llvm::zip_equal(*sizes, type.getShape())) {
    bool isStatic = ShapedType::isStatic(declared);
    require(isStatic ? size == declared : size >= 0,
            "a shape is negative, or differs from its type");
    size = isStatic ? e.index(declared) : size;
  }
  return *sizes;
}

Results stablehlo::importConstant(Node &node) {
  Attribute given = node.getAttribute("value");
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(given)) {
    given = readResource(resource, [&] { return node.refuse(); });
    if (!given)
      return failure();
  }
  auto value = dyn_cast_if_present<DenseIntOrFPElementsAttr>(given);
  if (!value || value.getType() != getResultType(node))
    return node.refuse() << "its value must be a dense tensor of its type";
  Type element = value.getElementType();
  Value constant =
      arith::ConstantOp::create(node.e, value.bitcast(getSignless(element)));
  return Values{emitBitcast(node.e, constant, element)};
}

static Results importBroadcast(Node &node) {
  Emitter &e = node.e;
  Value operand = node.operands[0];
  FailureOr<Dims> dims =
      getDims(node, "broadcast_dimensions", getRank(operand));
  if (failed(dims))
    return failure();
  auto sizes = getResultSizes(node);
  if (failed(sizes))
    return failure();
  if (!areDistinctDims({*dims}, std::ssize(*sizes)))
    return node.refuse()
           << "its dimensions must be distinct ones of its result";
  // A dynamic size is taken not to expand, and a check at run time says so.
  auto expanding = dyn_cast_if_present<DenseI64ArrayAttr>(
      node.getAttribute("known_expanding_dimensions"));
  node.getAttribute("known_nonexpanding_dimensions");
  SmallVector<AffineExpr> at;
  for (auto [own, size, dim] : llvm::enumerate(e.dims(operand), *dims)) {
    bool expands =
        (size.getConstant() == 1 && (*sizes)[dim].getConstant() != 1) ||
        (expanding && llvm::is_contained(expanding.asArrayRef(), own));
    require(size == (expands ? e.index(1) : (*sizes)[dim]),
            "a broadcast changes a size that is not known to be 1");
    at.push_back(expands ? e.getAffineConstantExpr(0)
                         : e.getAffineDimExpr(dim));
  }
  Indexed read = {operand,
                  AffineMap::get(sizes->size(), 0, at, e.getContext())};
  return Values{
      emitElementwise(e, read, getElementTypeOrSelf(operand), *sizes,
                      [](ValueRange x, ArrayRef<Index>) { return x[0]; })};
}

static Results importIota(Node &node) {
  Emitter &e = node.e;
  int64_t dim = node.getInteger("iota_dimension");
  FailureOr<SmallVector<Index>> sizes = getResultSizes(node);
  if (failed(sizes))
    return failure();
  if (!areDistinctDims({dim}, std::ssize(*sizes)))
    return node.refuse() << "its dimension is not one of its result";
  Type i64 = e.getI64Type(), element = getResultType(node).getElementType();
  return Values{emitElementwise(
      e, {}, element, *sizes, [&](ValueRange, ArrayRef<Index> point) {
        return emitConversion(e, e.integer(i64, point[dim]), i64, element);
      })};
}

/// The elements of a tensor that `isShapeLike`.
static Values emitElements(Emitter &e, Value tensor) {
  return llvm::map_to_vector(
      llvm::seq(getTensorType(tensor).getNumElements()), [&](int64_t n) {
        return e.load(tensor, Values(getRank(tensor), e.index(n)));
      });
}

static bool holdsShape(Emitter &e, Value tensor) {
  RankedTensorType type = getTensorType(tensor);
  return type.hasStaticShape() &&
         isShapeLike(type.getElementType(), e.dims(tensor));
}

static Results importReshape(Node &node) {
  Emitter &e = node.e;
  Value operand = node.operands[0];
  FailureOr<SmallVector<Index>> sizes = getResultSizes(node);
  if (failed(sizes))
    return failure();
  Bool fits = e.product(e.dims(operand)) == e.product(*sizes);
  if (failed(node.check(fits, "it changes the number of elements")))
    return failure();
  RankedTensorType type =
      getTensorType(operand).clone(splitSizes(*sizes).first);
  if (type.hasStaticShape() && holdsShape(e, operand))
    return Values{
        tensor::FromElementsOp::create(e, type, emitElements(e, operand))};
  return Values{emitReshape(e, operand, *sizes)};
}

static Results importTranspose(Node &node) {
  int64_t rank = getRank(node.operands[0]);
  FailureOr<Dims> order = getDims(node, "permutation", rank);
  if (failed(order))
    return failure();
  if (!areDistinctDims({*order}, rank))
    return node.refuse() << "its permutation is none";
  return Values{emitTranspose(node.e, node.operands[0], *order)};
}

static Results importConcatenate(Node &node) {
  Emitter &e = node.e;
  RankedTensorType type = getResultType(node);
  int64_t dim = node.getInteger("dimension");
  auto isAlike = [&](Value part) {
    SmallVector<int64_t> shape(type.getShape());
    shape[dim] = ShapedType::kDynamic;
    return getElementTypeOrSelf(part) == type.getElementType() &&
           succeeded(
               verifyCompatibleShape(getTensorType(part).getShape(), shape));
  };
  if (node.operands.empty() || !areDistinctDims({dim}, type.getRank()) ||
      !llvm::all_of(node.operands, isAlike))
    return node.refuse()
           << "its operands must be like its result, but in its dimension";
  // Upstream would put an empty last part out of bounds.
  Values parts = llvm::filter_to_vector(node.operands, [&](Value part) {
    return getTensorType(part).getDimSize(dim) != 0;
  });
  if (parts.size() <= 1)
    return Values{parts.empty() ? node.operands[0] : parts[0]};
  if (llvm::all_of(parts, [&](Value part) { return holdsShape(e, part); })) {
    Values elements;
    for (Value part : parts)
      elements.append(emitElements(e, part));
    return Values{tensor::FromElementsOp::create(e, elements)};
  }
  SmallVector<int64_t> shape(type.getShape());
  shape[dim] = ShapedType::kDynamic;
  for (Value &part : parts) {
    shape[dim] = getTensorType(part).getDimSize(dim);
    part = emitCast(e, part, shape);
  }
  return Values{tensor::ConcatOp::create(e, dim, parts)};
}

static Results importDimensionSize(Node &node) {
  Emitter &e = node.e;
  int64_t dim = node.getInteger("dimension");
  if (!areDistinctDims({dim}, getRank(node.operands[0])))
    return node.refuse() << "its dimension is not one of its operand";
  Index size = e.dim(node.operands[0], dim);
  require(size <= INT32_MAX,
          "a size does not fit in the i32 that StableHLO has for it");
  Type i32 = e.getI32Type();
  return Values{tensor::FromElementsOp::create(
      e, RankedTensorType::get({}, i32), e.integer(i32, size))};
}

/// JAX checks its symbolic sizes by these.
static Results importCustomCall(Node &node) {
  auto target =
      dyn_cast_if_present<StringAttr>(node.getAttribute("call_target_name"));
  if (!target || target != "shape_assertion")
    return node.refuse()
           << "segops has no custom call but \"shape_assertion\", and this is "
           << getText(node, "call_target_name");
  auto message =
      dyn_cast_if_present<StringAttr>(node.getAttribute("error_message"));
  if (!message || node.operands.empty() ||
      node.operands[0].getType() !=
          RankedTensorType::get({}, node.e.getI1Type()))
    return node.refuse() << "it needs a condition and a message";
  // These say how a function would be called, and none is.
  for (StringRef key : {"api_version", "backend_config", "called_computations",
                        "has_side_effect"})
    node.getAttribute(key);
  require({&node.e, node.e.load(node.operands[0], {})}, message.getValue());
  return Values();
}

static Results importIdentity(Node &node) { return node.operands; }

ArrayRef<Rule> stablehlo::getShapeRules() {
  static constexpr Rule kRules[] = {
      {"broadcast_in_dim", importBroadcast, 1},
      {"concatenate", importConcatenate, -1},
      {"constant", importConstant, 0},
      {"custom_call", importCustomCall, -1, -1},
      {"dynamic_broadcast_in_dim", importBroadcast, 2},
      {"dynamic_iota", importIota, 1},
      {"dynamic_reshape", importReshape, 2},
      {"get_dimension_size", importDimensionSize, 1},
      {"iota", importIota, 0},
      {"optimization_barrier", importIdentity, -1, -1},
      {"reshape", importReshape, 1},
      {"transpose", importTranspose, 1}};
  return kRules;
}
