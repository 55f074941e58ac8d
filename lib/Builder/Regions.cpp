//===- Regions.cpp - Inlining and outlining regions -----------------------===//

#include "Regions.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::segops;

/// Clones the block of `region`, and calls `onCheck` on each check in the
/// clone. If that returns true, the check is erased.
static Values cloneBlock(Emitter &e, Region &region, ValueRange arguments,
                         function_ref<bool(CheckOp)> onCheck) {
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  SmallVector<CheckOp> checks;
  for (Operation &op : region.front().without_terminator())
    e.clone(op, mapping)->walk([&](CheckOp check) { checks.push_back(check); });
  Values yielded = llvm::map_to_vector(
      getYielded(region), [&](Value v) { return mapping.lookupOrDefault(v); });

  for (CheckOp check : checks) {
    if (!onCheck(check))
      continue;
    for (auto [result, forwarded] :
         llvm::zip_equal(check.getResults(), check.getForwarded()))
      llvm::replace(yielded, Value(result), forwarded);
    IRRewriter(e).replaceOp(check, check.getForwarded());
  }
  return yielded;
}

Values segops::inlineRegion(Emitter &e, Region &region, ValueRange arguments,
                            Checks checks) {
  return cloneBlock(e, region, arguments,
                    [&](CheckOp) { return checks == Checks::Drop; });
}

static Item toItem(Emitter &e, Region &region, Index number,
                   ArrayRef<Value> yielded) {
  auto op = dyn_cast<StructuredOpInterface>(region.getParentOp());
  if (!op)
    return {e.index(yielded.front()), Values(yielded.drop_front())};
  Item item = {.key = {}, .scalars = {number}};
  llvm::append_range(item.scalars, yielded.drop_front(op.getNumKeyValues()));
  if (op.getNumKeyValues() == 0)
    return item;
  DropRule drops = cast<KeyedReduceOp>(op).getDrops();
  item.rawKey = e.index(yielded.front());
  item.isUnmasked =
      drops == DropRule::Masked ? Bool{&e, yielded[1]} : e.boolean(true);
  item.key = drops == DropRule::Negative
                 ? item.rawKey.max(-1)
                 : e.select(item.isUnmasked, item.rawKey, -1);
  return item;
}

Item segops::inlineItem(Emitter &e, Region &item, Index number, Checks checks) {
  return toItem(e, item, number, inlineRegion(e, item, number.value, checks));
}

Value segops::inlineValue(Emitter &e, Region &value, Index column,
                          ValueRange scalars) {
  Values arguments = {column};
  llvm::append_range(arguments, scalars);
  return inlineRegion(e, value, arguments).front();
}

Values segops::inlineSlice(Emitter &e, Region &region,
                           ArrayRef<Value> arguments, ArrayRef<Value> wanted,
                           const IRMapping &known) {
  SetVector<Operation *> needed = getNeededOps(region, wanted);
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  for (Operation &op : region.front()) {
    if (!needed.contains(&op))
      continue;
    e.clone(op, mapping);
    for (Value result : op.getResults())
      if (Value given = known.lookupOrNull(result))
        mapping.map(result, given);
  }
  return llvm::map_to_vector(
      wanted, [&](Value each) { return mapping.lookupOrDefault(each); });
}

bool segops::hasChecks(Region &region) {
  return region.walk([](CheckOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

bool segops::canDeferChecks(Region &region) {
  return !region
              .walk([&](CheckOp check) {
                SetVector<Operation *> guarded;
                getForwardSlice(check, &guarded);
                bool safe = check->getParentRegion() == &region &&
                            llvm::all_of(guarded, [](Operation *op) {
                              return isa<CheckOp>(op) || isPure(op);
                            });
                return safe ? WalkResult::advance() : WalkResult::interrupt();
              })
              .wasInterrupted();
}

std::pair<Values, Bool> segops::inlineRegionUnchecked(Emitter &e,
                                                      Region &region,
                                                      ValueRange arguments) {
  Bool ok = e.boolean(true);
  Values yielded = cloneBlock(e, region, arguments, [&](CheckOp check) {
    ok = ok & Bool{&e, check.getCondition()};
    return true;
  });
  return {yielded, ok};
}

std::pair<Item, Bool> segops::inlineWithDeferredChecks(Emitter &e, Region &item,
                                                       Index number) {
  auto [yielded, ok] = inlineRegionUnchecked(e, item, number.value);
  return {toItem(e, item, number, yielded), ok};
}

static bool isRebuilt(Operation *op) {
  return op && isMemoryEffectFree(op) &&
         (op->hasTrait<OpTrait::ConstantLike>() ||
          isa<ViewLikeOpInterface>(op));
}

// `makeRegionIsolatedFromAbove` misses uses in nested regions.
SmallVector<Value> segops::isolate(Region &body) {
  auto b = OpBuilder::atBlockBegin(&body.front());
  SmallVector<Value> captures;
  IRMapping inside;
  auto import = [&](auto &self, Value value) -> void {
    if (inside.contains(value))
      return;
    Operation *op = value.getDefiningOp();
    if (!isRebuilt(op)) {
      captures.push_back(value);
      inside.map(value, body.addArgument(value.getType(), value.getLoc()));
      return;
    }
    for (Value operand : op->getOperands())
      self(self, operand);
    b.clone(*op, inside);
  };
  SetVector<Value> used;
  getUsedValuesDefinedAbove(body, used);
  for (Value value : used) {
    import(import, value);
    replaceAllUsesInRegionWith(value, inside.lookup(value), body);
  }
  return captures;
}
