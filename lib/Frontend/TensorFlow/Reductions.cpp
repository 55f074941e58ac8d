//===- Reductions.cpp - TensorFlow's reductions and products --------------===//

#include "Importer.h"

#include "Builder/Combiner.h"
#include "Builder/Numbers.h"
#include "Builder/Tensors.h"
#include "Builder/Types.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tensorflow;

static Combiner getCombiner(StringRef name, Type element) {
  auto choose = [&](Combiner::Kind real, Combiner::Kind integer,
                    Combiner::Kind natural) {
    return isa<FloatType>(element) ? real
           : isNatural(element)    ? natural
                                   : integer;
  };
  return {llvm::StringSwitch<Combiner::Kind>(name)
              .Case("Prod", Combiner::Mul)
              .Cases({"Max", "Any"}, choose(Combiner::Maximum, Combiner::Max,
                                            Combiner::UnsignedMax))
              .Cases({"Min", "All"}, choose(Combiner::Minimum, Combiner::Min,
                                            Combiner::UnsignedMin))
              .Default(Combiner::Add),
          getSignless(element)};
}

/// The reduction `name` of `input` over all dimensions but `kept`.
static Value emitTotals(Emitter &e, StringRef name, Value input,
                        ArrayRef<int64_t> kept) {
  Type element = getElementTypeOrSelf(input);
  Combiner combiner = getCombiner(name, element);
  auto sizes =
      llvm::map_to_vector(kept, [&](int64_t dim) { return e.dim(input, dim); });
  Value identities = emitFilled(e, combiner.emitIdentity(e), element, sizes);
  return emitReduction(e, withOwnLoops(input), identities, kept,
                       [&](ValueRange x) {
                         return Values{combiner.emitCombine(e, x[1], x[0])};
                       })
      ->front();
}

static Results importReduction(Node &node) {
  Emitter &e = node.e;
  Value input = node.operands[0];
  Type declared = getElementTypeOrSelf(input),
       element = getArithmeticType(declared);
  if (!element.isIntOrFloat() || (node.name == "Mean" && element.isInteger()))
    return node.refuse() << "it is not supported for " << declared;
  int64_t rank = getRank(input);
  std::optional<SmallVector<int64_t>> axes = node.getConstants(1);
  if (!axes)
    return node.refuse() << "its axes must be constants";
  llvm::SmallBitVector isReduced(rank);
  for (int64_t given : *axes) {
    std::optional<int64_t> axis = findAxis(given, rank);
    if (!axis || isReduced[*axis])
      return node.refuse() << "its axes must be distinct, and within the rank";
    isReduced.set(*axis);
  }
  SmallVector<int64_t> kept;
  SmallVector<Index> reduced, withOnes = e.dims(input);
  for (int64_t dim : llvm::seq(rank)) {
    if (isReduced[dim])
      reduced.push_back(std::exchange(withOnes[dim], e.index(1)));
    else
      kept.push_back(dim);
  }
  Value result =
      emitTotals(e, node.name, emitConvertedTensor(e, input, element), kept);
  if (node.name == "Mean") {
    Value count = emitConverted(
        e, e.integer(e.getI64Type(), e.product(reduced)), element);
    result = emitElementwise(e, withOwnLoops(result), element, e.dims(result),
                             [&](ValueRange x, ArrayRef<Index>) {
                               return emitArithmetic(e, "divide", element,
                                                     {x[0], count});
                             });
  }
  result = emitConvertedTensor(e, result, declared);
  return Values{getFlag(node, "keep_dims") ? emitReshape(e, result, withOnes)
                                           : result};
}

/// "Softmax" and "LogSoftmax", along the last dimension.
static Results importSoftmax(Node &node) {
  Emitter &e = node.e;
  Value logits = node.operands[0];
  Type element = getElementTypeOrSelf(logits);
  if (!isa<FloatType>(element) || getRank(logits) == 0)
    return node.refuse() << "it needs floats, of rank 1 or more";
  auto rows = llvm::to_vector(llvm::seq(getRank(logits) - 1));
  Value shifted = emitMap(e, {logits, emitTotals(e, "Max", logits, rows)},
                          [](ArrayRef<Scalar> x) { return x[0] - x[1]; });
  Value powers = emitMap(e, shifted, [&](ArrayRef<Scalar> x) {
    return emitArithmetic(e, "exponential", x[0].getType(), x[0].value);
  });
  Value sums = emitTotals(e, "Sum", powers, rows);
  Value result;
  if (node.name == "Softmax") {
    result = emitMap(e, {powers, sums},
                     [](ArrayRef<Scalar> x) { return x[0] / x[1]; });
  } else {
    Value logarithms = emitMap(
        e, sums, [](ArrayRef<Scalar> x) { return x[0].apply<math::LogOp>(); });
    result = emitMap(e, {shifted, logarithms},
                     [](ArrayRef<Scalar> x) { return x[0] - x[1]; });
  }
  return Values{emitConvertedTensor(e, result, element)};
}

static Results importMatMul(Node &node) {
  Emitter &e = node.e;
  Type declared = getResultElement(node), element = getArithmeticType(declared);
  if (failed(checkNumbers(node)))
    return failure();
  // These only tell XLA which operand is a gradient.
  node.getAttribute("grad_a");
  node.getAttribute("grad_b");
  SmallVector<Indexed> reads;
  SmallVector<Index> sizes;
  for (auto [side, operand] : llvm::enumerate(node.operands)) {
    if (getRank(operand) != 2)
      return node.refuse() << "its operands must be matrices";
    // The loops are the rows, the columns, and the sum.
    int64_t own =
        getFlag(node, side == 0 ? "transpose_a" : "transpose_b") != (side == 1);
    SmallVector<unsigned> loops(2, 2);
    loops[own] = side;
    sizes.push_back(e.dim(operand, own));
    reads.push_back(
        {emitConvertedTensor(e, operand, element),
         AffineMap::getMultiDimMapWithTargets(3, loops, e.getContext())});
  }
  return Values{emitConvertedTensor(
      e, emitContraction(e, reads, element, sizes), declared)};
}

static Results importCheckNumerics(Node &node) {
  Emitter &e = node.e;
  Value input = node.operands[0];
  Type element = getElementTypeOrSelf(input);
  auto message = dyn_cast_if_present<StringAttr>(node.getAttribute("message"));
  if (!message || !isa<FloatType>(element))
    return node.refuse() << "it needs floats, and a message";
  Results areFinite = emitReduction(
      e, withOwnLoops(input), emitFilled(e, e.boolean(true), e.getI1Type(), {}),
      {}, [&](ValueRange x) {
        return Values{Bool{&e, x[1]} &
                      Bool{&e, emitArithmetic(e, "is_finite", element, x[0])}};
      });
  if (failed(areFinite))
    return failure();
  require({&e, e.load(areFinite->front(), {})},
          message.getValue() + ": the tensor has Inf or NaN values");
  return Values{input};
}

ArrayRef<Rule> tensorflow::getReductionRules() {
  static constexpr Rule kRules[] = {{"All", importReduction, 2},
                                    {"Any", importReduction, 2},
                                    {"CheckNumerics", importCheckNumerics, 1},
                                    {"LogSoftmax", importSoftmax, 1},
                                    {"MatMul", importMatMul, 2},
                                    {"Max", importReduction, 2},
                                    {"Mean", importReduction, 2},
                                    {"Min", importReduction, 2},
                                    {"Prod", importReduction, 2},
                                    {"Softmax", importSoftmax, 1},
                                    {"Sum", importReduction, 2}};
  return kRules;
}
