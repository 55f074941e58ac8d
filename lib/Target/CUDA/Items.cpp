//===- Items.cpp - Running `item` regions in kernels ----------------------===//

#include "Items.h"

#include "Launch.h"

#include "Dialect/Internal/Internal.h"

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
    withItems(e, item, batch, {}, [](ArrayRef<Item>) { return Values(); });
  });
}

static Index getNumber(const Batch &batch, Index n) {
  Index number = batch.first + n * batch.stride;
  return batch.limit ? number.min(*batch.limit - 1) : number;
}

Bool simt::checkItems(Emitter &e, Region &item, const Batch &batch) {
  // As an `scf.while`, this is not unrolled.
  Values last = e.repeat(
      {e.index(0), e.boolean(true)},
      [&](ValueRange state) {
        return (e.index(state[0]) < batch.size) & Bool{&e, state[1]};
      },
      [&](ValueRange state) {
        Index i = getNumber(batch, e.index(state[0]));
        Bool ok = emitAttempt(e, i, [&] { inlineItem(e, item, i); });
        return Values{e.index(state[0]) + 1, ok};
      });
  return {&e, last[1]};
}

Values simt::tryItems(Emitter &e, Region &item, const Batch &batch,
                      Checks checks, function_ref<Values(ArrayRef<Item>)> body,
                      function_ref<Values()> onFailure) {
  auto inlineAll = [&](function_ref<Item(Index)> inlineOne) {
    return llvm::map_to_vector(llvm::seq(batch.size), [&](int64_t n) {
      Item current = inlineOne(getNumber(batch, e.index(n)));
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
  if (checks == Checks::Drop || !hasChecks(item))
    return runUnchecked();
  if (!canDeferChecks(item))
    return e.choose(checkItems(e, item, batch), runUnchecked, onFailure);
  // No branch lies between the loads.
  Bool ok = e.boolean(true);
  SmallVector<Item> items = inlineAll([&](Index i) {
    auto [current, passes] = inlineWithDeferredChecks(e, item, i);
    ok = ok & passes;
    return current;
  });
  return e.choose(ok, [&] { return body(items); }, onFailure);
}

Values simt::withItems(Emitter &e, Region &item, const Batch &batch,
                       ArrayRef<Value> otherwise,
                       function_ref<Values(ArrayRef<Item>)> body) {
  return tryItems(e, item, batch, Checks::Keep, body, [&] {
    if (canDeferChecks(item))
      checkItems(e, item, batch);
    return Values(otherwise);
  });
}
