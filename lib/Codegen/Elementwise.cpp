//===- Elementwise.cpp - Arithmetic with NumPy's broadcasting -------------===//

#include "segops/Codegen/Elementwise.h"

#include "segops/Codegen/Tensors.h"
#include "segops/Codegen/Types.h"
#include "segops/Dialect/IR/Segops.h"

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
static Value emitConverted(Emitter &e, Value value, Type from, Type to) {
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

Value segops::emitElementwise(Emitter &e, StringRef name,
                              ArrayRef<Value> operands, Type element) {
  const Spelling *spelling = llvm::find_if(
      kSpellings, [&](const Spelling &each) { return each.name == name; });
  bool isCast = name == "cast" && operands.size() == 1;
  StringRef opName;
  if (spelling != std::end(kSpellings) && spelling->arity == operands.size())
    opName = isa<FloatType>(element)       ? spelling->real
             : element.isUnsignedInteger() ? spelling->natural
                                           : spelling->integer;
  if ((opName.empty() && !isCast) || !element.isIntOrFloat() ||
      element.isInteger(1) || !llvm::all_of(operands, [](Value each) {
        return getElementTypeOrSelf(each).isIntOrFloat();
      }))
    return nullptr;

  int64_t rank = 0;
  for (Value operand : operands)
    rank = std::max(rank, getRank(operand));
  SmallVector<Index> sizes = emitShape(e, operands, rank);

  // An operand is an input if its indices are known now, and else read in the
  // body.
  Values tensors, inputs;
  SmallVector<AffineMap> maps;
  SmallVector<SmallVector<Index>> ownSizes;
  SmallVector<bool> isInput;
  for (Value operand : operands) {
    Value tensor = tensors.emplace_back(emitSignless(e, operand));
    SmallVector<AffineExpr> indices;
    for (auto [dim, own] :
         llvm::enumerate(ownSizes.emplace_back(e.dims(operand)))) {
      size_t loop = rank - getRank(operand) + dim;
      bool isOnly = llvm::count_if(operands, [&](Value other) {
                      int64_t at =
                          static_cast<int64_t>(loop) - (rank - getRank(other));
                      return other != operand && at >= 0 &&
                             getTensorType(other).getDimSize(at) != 1;
                    }) == 0;
      if (isOnly || own.getConstant())
        indices.push_back(own.getConstant() == 1 && !isOnly
                              ? e.getAffineConstantExpr(0)
                              : e.getAffineDimExpr(loop));
    }
    isInput.push_back(std::ssize(indices) == getRank(operand));
    if (!isInput.back())
      continue;
    inputs.push_back(tensor);
    maps.push_back(AffineMap::get(rank, 0, indices, e.getContext()));
  }
  maps.push_back(e.getMultiDimIdentityMap(rank));

  Value dest = emitEmpty(e, getSignless(element), sizes);
  auto generic = linalg::GenericOp::create(
      e, dest.getType(), inputs, dest, maps,
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel));
  {
    OpBuilder::InsertionGuard guard(e);
    Block *body = e.createBlock(&generic.getRegion());
    Values elements;
    for (auto [operand, tensor, own, input] :
         llvm::zip_equal(operands, tensors, ownSizes, isInput)) {
      Value x = input ? Value(body->addArgument(getElementTypeOrSelf(tensor),
                                                e.getLoc()))
                      : nullptr;
      if (!input) {
        Values indices;
        for (auto [dim, size] : llvm::enumerate(own))
          indices.push_back(e.select(
              size == 1, 0,
              e.index(linalg::IndexOp::create(e, rank - own.size() + dim))));
        x = tensor::ExtractOp::create(e, tensor, indices);
        x.getDefiningOp()->setAttr(kInBoundsAttrName, e.getUnitAttr());
      }
      elements.push_back(
          emitConverted(e, x, getElementTypeOrSelf(operand), element));
    }
    Type type = body->addArgument(getSignless(element), e.getLoc()).getType();
    linalg::YieldOp::create(
        e, isCast ? elements[0]
                  : e.insert(Operation::create(OperationState(
                                 e.getLoc(), opName, elements, type)))
                        ->getResult(0));
  }
  return emitBitcast(e, generic.getResult(0), element);
}
