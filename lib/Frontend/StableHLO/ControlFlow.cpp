//===- ControlFlow.cpp - StableHLO's loops and branches -------------------===//

#include "Importer.h"

#include "Builder/Tensors.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

/// Whether each of `found` can be cast to its type in `wanted`.
static bool areCompatible(TypeRange found, TypeRange wanted) {
  return llvm::all_of_zip(found, wanted, [](Type own, Type other) {
    return isSupported(own) && isCompatible(own, other);
  });
}

static Values emitCasts(Emitter &e, ValueRange values, TypeRange types) {
  Values casts;
  for (auto [value, type] : llvm::zip_equal(values, types))
    casts.push_back(emitCast(e, value, cast<ShapedType>(type).getShape()));
  return casts;
}

static LogicalResult checkRegion(Node &node, Region &region, TypeRange takes,
                                 TypeRange returns) {
  if (!region.hasOneBlock() || region.front().empty() ||
      region.front().back().getName().getStringRef() != "stablehlo.return" ||
      region.front().back().getNumResults() != 0 ||
      !areCompatible(region.getArgumentTypes(), takes) ||
      !areCompatible(region.front().back().getOperandTypes(), returns))
    return node.refuse()
           << "one of its regions takes or returns the wrong types";
  return success();
}

/// Moves the ops of `from` to a new block of `to`, which takes `takes`.
/// `finish` ends it, and is given its arguments and what `from` returned.
static void moveRegion(Emitter &e, Region &from, Region &to, TypeRange takes,
                       function_ref<void(ValueRange, ValueRange)> finish) {
  OpBuilder::InsertionGuard guard(e);
  to.getBlocks().clear();
  Block *block = e.createBlock(&to, to.end(), takes,
                               SmallVector<Location>(takes.size(), e.getLoc()));
  Block &old = from.front();
  for (auto [argument, cast] :
       llvm::zip_equal(old.getArguments(), emitCasts(e, block->getArguments(),
                                                     old.getArgumentTypes())))
    argument.replaceAllUsesWith(cast);
  block->getOperations().splice(block->end(), old.getOperations(), old.begin(),
                                std::prev(old.end()));
  finish(block->getArguments(), old.back().getOperands());
  old.back().erase();
}

/// Likewise, for a block that yields `returns`.
static void moveBody(Emitter &e, Region &from, Region &to, TypeRange takes,
                     TypeRange returns) {
  moveRegion(e, from, to, takes, [&](ValueRange, ValueRange returned) {
    scf::YieldOp::create(e, emitCasts(e, returned, returns));
  });
}

static Results importWhile(Node &node) {
  Emitter &e = node.e;
  TypeRange types = node.op->getResultTypes();
  Region &condition = node.op->getRegion(0), &body = node.op->getRegion(1);
  Type flag = RankedTensorType::get({}, e.getI1Type());
  if (!areCompatible(node.op->getOperandTypes(), types))
    return node.refuse() << "its operands must be like its results";
  if (failed(checkRegion(node, condition, types, flag)) ||
      failed(checkRegion(node, body, types, types)))
    return failure();
  auto loop =
      scf::WhileOp::create(e, types, emitCasts(e, node.operands, types));
  moveRegion(e, condition, loop.getBefore(), types,
             [&](ValueRange carried, ValueRange returned) {
               scf::ConditionOp::create(e, e.load(returned[0], {}), carried);
             });
  moveBody(e, body, loop.getAfter(), types, types);
  return Values(loop.getResults());
}

/// An `if` takes its first branch or its second. A `case` takes its last if
/// there is none of that number.
static Results importBranches(Node &node) {
  Emitter &e = node.e;
  TypeRange types = node.op->getResultTypes();
  MutableArrayRef<Region> branches = node.op->getRegions();
  bool isIf = node.name == "if";
  Type wanted = RankedTensorType::get({}, e.getIntegerType(isIf ? 1 : 32));
  if (node.operands[0].getType() != wanted || branches.empty())
    return node.refuse() << "it needs a " << wanted << ", and a branch";
  for (Region &branch : branches)
    if (failed(checkRegion(node, branch, {}, types)))
      return failure();
  Value choice = e.load(node.operands[0], {});
  if (isIf) {
    auto op = scf::IfOp::create(e, types, choice, /*withElseRegion=*/true);
    for (auto [from, to] : llvm::zip_equal(branches, op->getRegions()))
      moveBody(e, from, to, {}, types);
    return Values(op.getResults());
  }
  auto numbers = llvm::to_vector(llvm::seq(std::ssize(branches) - 1));
  auto op = scf::IndexSwitchOp::create(e, types, e.index(choice).value, numbers,
                                       numbers.size());
  for (auto [from, to] : llvm::zip(branches, op.getCaseRegions()))
    moveBody(e, from, to, {}, types);
  moveBody(e, branches.back(), op.getDefaultRegion(), {}, types);
  return Values(op.getResults());
}

ArrayRef<Rule> stablehlo::getControlRules() {
  static constexpr Rule kRules[] = {{"case", importBranches, 1, -1, -1},
                                    {"if", importBranches, 1, -1, 2},
                                    {"while", importWhile, -1, -1, 2}};
  return kRules;
}
