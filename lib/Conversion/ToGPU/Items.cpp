//===- Items.cpp - Running `item` regions in kernels ----------------------===//

#include "Items.h"

#include "Launch.h"

#include "segops/Dialect/IR/Segops.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// Enough loads in flight for a kernel that does nothing else.
static constexpr int64_t kChecksPerThread = 4;

Bool simt::emitAttempt(Emitter &e, Index rank, function_ref<void()> body) {
  auto op = AttemptOp::create(e, rank.value);
  e.fillRegion(op.getBody(), {}, [&](ValueRange) {
    body();
    return Values();
  });
  return {&e, op};
}

void simt::launchChecks(Emitter &e, Region &item, Index numItems) {
  if (!hasChecks(item))
    return;
  constexpr int64_t kTile = kBlockSize * kChecksPerThread;
  launch(e, "check", numItems.ceilDiv(kTile), [&](const Thread &thread) {
    Batch batch = {thread.block * kTile + thread.id, kBlockSize,
                   kChecksPerThread, numItems};
    withItems(e, item, batch, Checks::Keep, {},
              [](ArrayRef<Item>) { return Values(); });
  });
}

Values simt::withItems(Emitter &e, Region &item, const Batch &batch,
                       Checks checks, ArrayRef<Value> otherwise,
                       function_ref<Values(ArrayRef<Item>)> body) {
  auto getNumber = [&](Index n) {
    Index number = batch.first + n * batch.stride;
    return batch.limit ? number.min(*batch.limit - 1) : number;
  };
  auto inlineAll = [&](function_ref<Item(Index)> inlineOne) {
    return llvm::map_to_vector(llvm::seq(batch.size), [&](int64_t n) {
      Item current = inlineOne(getNumber(e.index(n)));
      if (batch.limit)
        current.key = e.select(batch.first + n * batch.stride < *batch.limit,
                               current.key, -1);
      return current;
    });
  };
  auto runUnchecked = [&] {
    return body(inlineAll(
        [&](Index i) { return inlineItem(e, item, i, Checks::Drop); }));
  };
  auto attemptEach = [&] {
    auto attempt = [&](Index n, ValueRange ok) {
      Index i = getNumber(n);
      return Values{emitAttempt(e, i, [&] { inlineItem(e, item, i); }) &
                    Bool{&e, ok[0]}};
    };
    return Bool{&e, e.fold(0, batch.size, {e.boolean(true)}, attempt)[0]};
  };

  if (checks == Checks::Drop || !hasChecks(item))
    return runUnchecked();
  if (!canDeferChecks(item))
    return e.choose(attemptEach(), runUnchecked,
                    [&] { return Values(otherwise); });
  // No branch lies between the loads; a failure runs the items again to report.
  Bool ok = e.boolean(true);
  SmallVector<Item> items = inlineAll([&](Index i) {
    auto [current, passes] = inlineWithDeferredChecks(e, item, i);
    ok = ok & passes;
    return current;
  });
  return e.choose(
      ok, [&] { return body(items); },
      [&] {
        attemptEach();
        return Values(otherwise);
      });
}
