//===- Regions.cpp - Inlining the regions of primitives -------------------===//

#include "segops/Codegen/Regions.h"

#include "segops/Dialect/IR/Segops.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/IR/IRMapping.h"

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

Item segops::inlineItem(Emitter &e, Region &item, Index number, Checks checks) {
  Values yielded = inlineRegion(e, item, number.value, checks);
  return {e.index(yielded.front()), Values(llvm::drop_begin(yielded))};
}

Value segops::inlineValue(Emitter &e, Region &value, Index column,
                          ValueRange scalars) {
  Values arguments = {column};
  llvm::append_range(arguments, scalars);
  return inlineRegion(e, value, arguments).front();
}

Value segops::inlineFinish(Emitter &e, Region &finish, Value accumulator,
                           Index count, Index key, Index column) {
  if (finish.empty())
    return accumulator;
  Values arguments = {accumulator, count, key, column};
  arguments.truncate(finish.getNumArguments());
  return inlineRegion(e, finish, arguments).front();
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

std::pair<Item, Bool> segops::inlineWithDeferredChecks(Emitter &e, Region &item,
                                                       Index number) {
  Bool ok = e.boolean(true);
  Values yielded = cloneBlock(e, item, number.value, [&](CheckOp check) {
    ok = ok & Bool{&e, check.getCondition()};
    return true;
  });
  return {{e.index(yielded.front()), Values(llvm::drop_begin(yielded))}, ok};
}
