//===- CloseBody.cpp - From an open body to inputs and regions ------------===//

#include "Builder/Tensors.h"
#include "OpenBody.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::segops;

/// A back end may have to store what `item` yields.
static bool isPlainNumber(Type type) {
  if (auto complexType = dyn_cast<ComplexType>(type))
    return isPlainNumber(complexType.getElementType());
  return type.isIndex() ||
         (type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 64);
}

/// The operands of `op`, and what its regions use from outside.
static SetVector<Value> getUsedValues(Operation &op) {
  SetVector<Value> used(op.operand_begin(), op.operand_end());
  getUsedValuesDefinedAbove(op.getRegions(), used);
  return used;
}

namespace {
/// Shares out the ops of a body between the two regions of a primitive.
class Closer {
public:
  Closer(Block &body, const Domain &domain, const IRMapping &carried,
         StructuredOpInterface op)
      : body(body), domain(domain), op(op), inItem(carried),
        hoistsAll(getTensorType(op.getDest()).getDimSize(1) != 1 ||
                  !op.getRow().empty()) {}

  void run() {
    findItemValues();
    findNeeds();
    emitItem();
    emitValue();
  }

private:
  void findItemValues();
  void findNeeds();
  void emitItem();
  void emitValue();
  /// Whether `each` is a read that an access can describe.
  bool isInput(Operation &each) const;
  void needScalar(Value value);

  Block &body;
  const Domain &domain;
  StructuredOpInterface op;
  IRMapping inItem;
  /// With one column there is nothing to share, so `item` gets only subscripts.
  bool hoistsAll;

  /// The values of the body that `item` can compute, and those of them that
  /// differ between items.
  DenseSet<Value> canHoist, ofItem;
  /// The values that each region needs.
  DenseSet<Value> forItem, forValue;
  /// Those that pass from one to the other, from scalar 1 on.
  SetVector<Value> scalars;
};
} // namespace

void Closer::findItemValues() {
  for (Value argument : body.getArguments())
    if (inItem.contains(argument) ||
        (domain.isOfItem(argument) && !domain.isOfRow(argument))) {
      canHoist.insert(argument);
      ofItem.insert(argument);
    }
  for (Operation &each : body.without_terminator()) {
    auto isKnown = [&](Value operand) {
      return canHoist.contains(operand) || operand.getParentBlock() != &body;
    };
    // Every divisor that fusion or a decomposition emits is at least 1.
    bool isSafe =
        isSpeculatable(&each) || isa<arith::DivUIOp, arith::RemUIOp>(each);
    if (!isSafe || each.getNumRegions() > 0 ||
        !llvm::all_of(each.getOperands(), isKnown) ||
        !llvm::all_of(each.getResultTypes(), isPlainNumber))
      continue;
    canHoist.insert_range(each.getResults());
    if (llvm::any_of(each.getOperands(),
                     [&](Value x) { return ofItem.contains(x); }))
      ofItem.insert_range(each.getResults());
  }
}

bool Closer::isInput(Operation &each) const {
  auto read = dyn_cast<tensor::ExtractOp>(each);
  return read && llvm::all_of(read.getIndices(), [&](Value index) {
           return domain.getSubscript(index) || ofItem.contains(index);
         });
}

void Closer::needScalar(Value value) {
  scalars.insert(value);
  forItem.insert(value);
}

void Closer::findNeeds() {
  auto need = [&](Value value) {
    bool isScalar =
        inItem.contains(value) ||
        (hoistsAll && ofItem.contains(value) && !domain.getSubscript(value));
    if (isScalar)
      needScalar(value);
    else
      forValue.insert(value);
  };
  llvm::for_each(body.getTerminator()->getOperands(), need);
  for (Operation &each : llvm::reverse(body.without_terminator())) {
    auto isIn = [&](const DenseSet<Value> &values) {
      return llvm::any_of(each.getResults(),
                          [&](Value x) { return values.contains(x); });
    };
    if (isIn(forItem))
      forItem.insert_range(each.getOperands());
    if (!isIn(forValue))
      continue;
    if (!isInput(each)) {
      llvm::for_each(getUsedValues(each), need);
      continue;
    }
    for (Value index : cast<tensor::ExtractOp>(each).getIndices())
      if (!domain.getSubscript(index))
        needScalar(index);
  }
}

void Closer::emitItem() {
  Operation *yield = op.getItem().front().getTerminator();
  Emitter e(yield);
  for (Value argument : body.getArguments())
    if (forItem.contains(argument) && !inItem.contains(argument))
      inItem.map(argument,
                 domain.emitRun(e, argument, op.getItem().getArgument(0), {}));
  SetVector<Value> inOrder(llvm::from_range, op.getInOrder());
  for (Operation &each : body.without_terminator()) {
    if (llvm::none_of(each.getResults(),
                      [&](Value x) { return forItem.contains(x); }))
      continue;
    e.clone(each, inItem);
    auto read = dyn_cast<tensor::ExtractOp>(each);
    if (read && !read.getIndices().empty() &&
        domain.getSubscript(read.getIndices().front()) == Subscript::getItem())
      inOrder.insert(read.getTensor());
  }
  op.getInOrderMutable().assign(inOrder.getArrayRef());
  Values yielded = yield->getOperands().take_front(op.getNumKeyValues());
  for (Value scalar : scalars)
    yielded.push_back(inItem.lookup(scalar));
  yield->setOperands(yielded);
}

void Closer::emitValue() {
  op.getValue().getBlocks().clear();
  op.getInsMutable().clear();
  Emitter e(op);
  op.setAccessesAttr(e.getArrayAttr({}));
  unsigned rank = op.getRowRank();
  SmallVector<Type> types(rank + 1, e.getIndexType());
  llvm::append_range(types, ValueRange(scalars.getArrayRef()).getTypes());
  e.fillRegion(op.getValue(), types, [&](ValueRange arguments) {
    IRMapping inValue;
    inValue.map(scalars, arguments.drop_front(rank + 1));
    for (Value argument : body.getArguments())
      if (forValue.contains(argument))
        inValue.map(argument, domain.emitRun(e, argument, arguments[rank],
                                             arguments.take_front(rank)));
    for (Operation &each : body.without_terminator()) {
      if (llvm::none_of(each.getResults(),
                        [&](Value x) { return forValue.contains(x); }))
        continue;
      if (!isInput(each)) {
        e.clone(each, inValue);
        continue;
      }
      auto read = cast<tensor::ExtractOp>(each);
      auto access = llvm::map_to_vector(read.getIndices(), [&](Value index) {
        int64_t number = llvm::find(scalars, index) - scalars.begin() + 1;
        return domain.getSubscript(index).value_or(
            Subscript::getScalar(number));
      });
      inValue.map(read.getResult(), op.addInput(read.getTensor(), access));
    }
    return llvm::map_to_vector(
        body.getTerminator()->getOperands(),
        [&](Value x) { return inValue.lookupOrDefault(x); });
  });
}

void OpenBody::close(StructuredOpInterface op) {
  // Two gathers by the same ids must not become two scalars.
  IRRewriter rewriter(op.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, *holder);
  for (Operation &each : llvm::make_early_inc_range(llvm::reverse(body)))
    if (each.use_empty() && !isa<YieldOp>(each))
      each.erase();
  // The sizes that are still to be computed must come before a new primitive.
  outer.setInsertionPoint(op);
  op.getRowMutable().assign(domain.finishRow());
  Closer(body, domain, carried, op).run();
}
