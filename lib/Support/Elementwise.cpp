//===- Elementwise.cpp - Arithmetic with NumPy's broadcasting -------------===//

#include "Support/Elementwise.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Tensors.h"
#include "Support/Types.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;

namespace {
/// The op for floats, for signed and for unsigned integers.
struct Spelling {
  StringLiteral name;
  size_t arity;
  StringLiteral real, integer = "", natural = integer;
};
} // namespace

static constexpr Spelling kSpellings[] = {
    {"add", 2, "arith.addf", "arith.addi"},
    {"subtract", 2, "arith.subf", "arith.subi"},
    {"multiply", 2, "arith.mulf", "arith.muli"},
    {"divide", 2, "arith.divf"},
    {"maximum", 2, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {"minimum", 2, "arith.minimumf", "arith.minsi", "arith.minui"},
    {"negative", 1, "arith.negf"},
    {"abs", 1, "math.absf", "math.absi", ""},
    {"sqrt", 1, "math.sqrt"},
    {"rsqrt", 1, "math.rsqrt"},
    {"exp", 1, "math.exp"},
    {"log", 1, "math.log"},
    {"tanh", 1, "math.tanh"}};

/// `value` has the signless form of `from`.
static Value emitAsType(Emitter &e, Value value, Type from, Type to) {
  Type type = getSignless(to);
  bool isUnsigned = isa<FloatType>(from)
                        ? to.isUnsignedInteger()
                        : from.isUnsignedInteger() || from.isInteger(1);
  if (value.getType() == type)
    return value;
  // There is no conversion between the two types of 16 bits.
  if (isa<FloatType>(from) && isa<FloatType>(to) &&
      from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth())
    value = arith::ExtFOp::create(e, e.getF32Type(), value);
  return convertScalarToDtype(e, e.getLoc(), value, type, isUnsigned);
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
        if (Bool fits = e.select(each == 1, larger, each) == larger;
            each.value != larger.value)
          cf::AssertOp::create(e, fits, "the operands' sizes do not broadcast");
      size = larger;
    }
  return sizes;
}

/// The op for `name` on `element`s; empty if there is none.
static StringRef findOpName(StringRef name, size_t arity, Type element) {
  for (const Spelling &each : kSpellings)
    if (each.name == name && each.arity == arity)
      return isa<FloatType>(element)       ? each.real
             : element.isUnsignedInteger() ? each.natural
                                           : each.integer;
  return "";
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

/// Inside the loops, the element of a tensor of `sizes` that has no map.
static Value emitBroadcastRead(Emitter &e, Value tensor, ArrayRef<Index> sizes,
                               int64_t rank) {
  Values indices;
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    Index loop = e.index(linalg::IndexOp::create(e, rank - sizes.size() + dim));
    indices.push_back(e.select(size == 1, 0, loop));
  }
  auto read = tensor::ExtractOp::create(e, tensor, indices);
  read->setAttr(kInBoundsAttrName, e.getUnitAttr());
  return read;
}

Value segops::emitElementwise(Emitter &e, StringRef name,
                              ArrayRef<Value> operands, Type element) {
  bool isCast = name == "cast" && operands.size() == 1;
  StringRef opName = findOpName(name, operands.size(), element);
  auto holdsNumbers = [](Value each) {
    return getElementTypeOrSelf(each).isIntOrFloat();
  };
  if ((opName.empty() && !isCast) || !element.isIntOrFloat() ||
      element.isInteger(1) || !llvm::all_of(operands, holdsNumbers))
    return nullptr;

  int64_t rank = 0;
  for (Value operand : operands)
    rank = std::max(rank, getRank(operand));
  SmallVector<Index> sizes = emitShape(e, operands, rank);
  Values tensors, inputs;
  SmallVector<AffineMap> maps;
  SmallVector<SmallVector<Index>> ownSizes;
  for (Value operand : operands) {
    tensors.push_back(emitSignless(e, operand));
    ownSizes.push_back(e.dims(operand));
    if (maps.emplace_back(findMap(e, operand, operands, rank)))
      inputs.push_back(tensors.back());
  }
  auto loopMaps = llvm::filter_to_vector(
      maps, [](AffineMap map) { return static_cast<bool>(map); });
  loopMaps.push_back(e.getMultiDimIdentityMap(rank));

  Value dest = emitEmpty(e, getSignless(element), sizes);
  auto generic = linalg::GenericOp::create(
      e, dest.getType(), inputs, dest, loopMaps,
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel));
  {
    OpBuilder::InsertionGuard guard(e);
    Block *body = e.createBlock(&generic.getRegion());
    Values elements;
    for (auto [operand, tensor, own, map] :
         llvm::zip_equal(operands, tensors, ownSizes, maps)) {
      Value x =
          map ? body->addArgument(getElementTypeOrSelf(tensor), e.getLoc())
              : emitBroadcastRead(e, tensor, own, rank);
      elements.push_back(
          emitAsType(e, x, getElementTypeOrSelf(operand), element));
    }
    Type type = body->addArgument(getSignless(element), e.getLoc()).getType();
    if (!isCast)
      elements = e.insert(Operation::create(OperationState(e.getLoc(), opName,
                                                           elements, type)))
                     ->getResults();
    linalg::YieldOp::create(e, elements);
  }
  return emitBitcast(e, generic.getResult(0), element);
}
