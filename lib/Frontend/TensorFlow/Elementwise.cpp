//===- Elementwise.cpp - TensorFlow's arithmetic, which broadcasts --------===//

#include "Importer.h"

#include "Builder/Numbers.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

namespace {
struct Spelling {
  StringLiteral name;
  int arity;
  /// For `emitArithmetic` or `emitComparison`; empty if it takes more.
  StringLiteral operation = "";
};
} // namespace

static constexpr Spelling kSpellings[] = {{"Abs", 1, "abs"},
                                          {"Add", 2, "add"},
                                          {"AddV2", 2, "add"},
                                          {"BiasAdd", 2, "add"},
                                          {"Cast", 1},
                                          {"Div", 2, "divide"},
                                          {"DivNoNan", 2},
                                          {"Equal", 2, "EQ"},
                                          {"Exp", 1, "exponential"},
                                          {"Greater", 2, "GT"},
                                          {"GreaterEqual", 2, "GE"},
                                          {"IsFinite", 1, "is_finite"},
                                          {"Less", 2, "LT"},
                                          {"LessEqual", 2, "LE"},
                                          {"Log", 1, "log"},
                                          {"Log1p", 1, "log_plus_one"},
                                          {"LogicalAnd", 2, "and"},
                                          {"LogicalNot", 1, "not"},
                                          {"LogicalOr", 2, "or"},
                                          {"Maximum", 2, "maximum"},
                                          {"Minimum", 2, "minimum"},
                                          {"Mul", 2, "multiply"},
                                          {"Neg", 1, "negate"},
                                          {"NotEqual", 2, "NE"},
                                          {"Pow", 2, "power"},
                                          {"RealDiv", 2, "divide"},
                                          {"Reciprocal", 1},
                                          {"Relu", 1},
                                          {"Rsqrt", 1, "rsqrt"},
                                          {"Select", 3},
                                          {"SelectV2", 3},
                                          {"Sigmoid", 1, "logistic"},
                                          {"Sqrt", 1, "sqrt"},
                                          {"Square", 1, "chlo.square"},
                                          {"Sub", 2, "subtract"},
                                          {"Tanh", 1, "tanh"}};

static const Spelling *findSpelling(StringRef name) {
  const Spelling *found = llvm::find_if(
      kSpellings, [&](const Spelling &each) { return each.name == name; });
  return found == std::end(kSpellings) ? nullptr : found;
}

/// Null if segops lacks the op for these types.
static Value emitElement(Node &node, ValueRange x) {
  Emitter &e = node.e;
  auto types = llvm::map_to_vector(
      node.operands, [](Value each) { return getElementTypeOrSelf(each); });
  Type element = types.back();
  if (x.size() == 3)
    return types[0].isInteger(1) && types[1] == element
               ? emitSelect({&e, x[0]}, x[1], x[2])
               : nullptr;
  if (node.name == "Cast")
    return emitConversion(e, x[0], element, getResultElement(node));
  StringRef operation = findSpelling(node.name)->operation;
  // TensorFlow makes an error of an integer's division by zero.
  bool divides = operation == "divide" || node.name == "DivNoNan" ||
                 node.name == "Reciprocal";
  if (types[0] != element || (divides && !isa<FloatType>(element)))
    return nullptr;
  if (!operation.empty())
    return isArithmetic(operation) ? emitArithmetic(e, operation, element, x)
                                   : emitComparison(e, operation, element, x);
  Value zero = e.constant(x[0].getType(), 0);
  if (node.name == "Relu")
    return emitArithmetic(e, "maximum", element, {x[0], zero});
  if (node.name == "Reciprocal")
    return emitArithmetic(e, "divide", element, {e.constant(element, 1), x[0]});
  return emitSelect({&e, emitComparison(e, "EQ", element, {x[1], zero})}, zero,
                    emitArithmetic(e, "divide", element, x));
}

/// The size of each dimension of the result, which it asserts the operands to
/// fit.
static SmallVector<Index> emitShape(Emitter &e, ArrayRef<Value> operands,
                                    int64_t rank) {
  SmallVector<Index> sizes(rank, e.index(1));
  for (Value operand : operands)
    for (auto [size, own] :
         llvm::zip(llvm::reverse(sizes),
                   llvm::to_vector(llvm::reverse(e.dims(operand))))) {
      if (size.getConstant() == 1 || own.getConstant() == 1) {
        size = size.getConstant() == 1 ? own : size;
        continue;
      }
      Index larger = size.getConstant()  ? size
                     : own.getConstant() ? own
                                         : e.select(size == 1, own, size);
      for (Index each : {size, own})
        if (each.value != larger.value)
          require(e.select(each == 1, larger, each) == larger,
                  "the operands' sizes do not broadcast");
      size = larger;
    }
  return sizes;
}

/// How `operand` is indexed by the loops; null if that depends on whether a
/// dynamic size turns out to be 1.
static AffineMap findMap(Emitter &e, Value operand, ArrayRef<Value> operands,
                         int64_t rank) {
  SmallVector<AffineExpr> indices;
  int64_t loop = rank - getRank(operand);
  for (Index size : e.dims(operand)) {
    bool decidesSize = llvm::none_of(operands, [&](Value other) {
      int64_t at = loop - (rank - getRank(other));
      return other != operand && at >= 0 &&
             getTensorType(other).getDimSize(at) != 1;
    });
    if (!decidesSize && !size.getConstant())
      return {};
    indices.push_back(size.getConstant() == 1 && !decidesSize
                          ? e.getAffineConstantExpr(0)
                          : e.getAffineDimExpr(loop));
    ++loop;
  }
  return AffineMap::get(rank, 0, indices, e.getContext());
}

/// The element at `point` of a tensor that has no map.
static Value emitBroadcastRead(Emitter &e, Value tensor, ArrayRef<Index> sizes,
                               ArrayRef<Index> point) {
  Values indices;
  for (auto [size, at] : llvm::zip_equal(sizes, point.take_back(sizes.size())))
    indices.push_back(e.select(size == 1, 0, at));
  auto read = tensor::ExtractOp::create(e, tensor, indices);
  read->setAttr(kInBoundsAttrName, e.getUnitAttr());
  return read;
}

static LogicalResult checkAttributes(Node &node) {
  Emitter &e = node.e;
  if (Attribute format =
          node.name == "BiasAdd" ? node.getAttribute("data_format") : nullptr;
      format && format != e.getStringAttr("NHWC"))
    return node.refuse() << "its data_format must be NHWC";
  if (node.name.ends_with("Equal") &&
      node.getAttribute("incompatible_shape_error") == e.getBoolAttr(false))
    return node.refuse() << "its incompatible_shape_error must be true";
  Type from = getElementTypeOrSelf(node.operands[0]),
       to = getResultElement(node);
  // Only floats have bits to cut off.
  if (node.name == "Cast" && getFlag(node, "Truncate") && !from.isInteger() &&
      !to.isInteger() && from != to)
    return node.refuse()
           << "segops rounds floats, so its Truncate must be false";
  return checkNumbers(node);
}

/// A size of 1 broadcasts, even if it shows only at run time.
static Results importElementwise(Node &node) {
  Emitter &e = node.e;
  if (failed(checkAttributes(node)))
    return failure();
  Values operands = node.operands;
  int64_t rank = *llvm::max_element(llvm::map_to_vector(operands, getRank));
  // The first Select takes a condition for each row.
  if (node.name == "Select" && getRank(operands[0]) == 1) {
    SmallVector<Index> column(rank, e.index(1));
    column[0] = e.dim(operands[0], 0);
    operands[0] = emitReshape(e, operands[0], column);
  }
  SmallVector<Index> sizes = emitShape(e, operands, rank);
  Values tensors;
  SmallVector<Indexed> reads;
  SmallVector<AffineMap> maps;
  SmallVector<SmallVector<Index>> ownSizes;
  for (Value operand : operands) {
    tensors.push_back(emitSignless(e, operand));
    ownSizes.push_back(e.dims(operand));
    if (maps.emplace_back(findMap(e, operand, operands, rank)))
      reads.push_back({tensors.back(), maps.back()});
  }
  Value result = emitElementwise(
      e, reads, getResultElement(node), sizes,
      [&](ValueRange read, ArrayRef<Index> point) {
        Values scalars;
        auto next = read.begin();
        for (auto [tensor, own, map] : llvm::zip_equal(tensors, ownSizes, maps))
          scalars.push_back(map ? *next++
                                : emitBroadcastRead(e, tensor, own, point));
        Value element = emitElement(node, scalars);
        return element &&
                       element.getType() == getSignless(getResultElement(node))
                   ? element
                   : nullptr;
      });
  if (!result)
    return node.refuse() << "it is not supported for "
                         << getElementTypeOrSelf(operands[0]) << " to "
                         << getResultElement(node);
  return Values{result};
}

std::optional<Rule> tensorflow::findElementwiseRule(StringRef name) {
  if (const Spelling *spelling = findSpelling(name))
    return Rule{spelling->name, importElementwise, spelling->arity};
  return std::nullopt;
}
