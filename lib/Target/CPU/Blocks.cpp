//===- Blocks.cpp - Checking items by the vector --------------------------===//

#include "Blocks.h"
#include "Hints.h"

#include "Support/LoopState.h"

using namespace mlir;
using namespace mlir::segops;

/// Left alone, LLVM would take only as many lanes as a register has of indices,
/// though most keys are narrower.
static constexpr int32_t kLanes = 16;

Bool cpu::emitAllOf(Emitter &e, int64_t count,
                    function_ref<Bool(Index)> holds) {
  Bool all = fold(e, 0, count, e.boolean(true),
                  [&](Index n, Bool before) { return before & holds(n); });
  keepOneVectorWide(e, kLanes);
  return all;
}

void cpu::forEachBlock(Emitter &e, Index begin, Index end,
                       function_ref<Bool(Index)> isPlain,
                       function_ref<void(Index)> takeBlock,
                       function_ref<void(Index)> takeItem) {
  e.forRange(begin, end, kBlockLength, [&](Index first) {
    auto areAllPlain = [&] {
      return emitAllOf(e, kBlockLength,
                       [&](Index n) { return isPlain(first + n); });
    };
    Bool isFast = choose(emitLikely(first + kBlockLength <= end), areAllPlain,
                         [&] { return e.boolean(false); });
    e.when(
        emitLikely(isFast), [&] { takeBlock(first); },
        [&] {
          e.forRange(first, (first + kBlockLength).min(end), takeItem);
          keepRolled(e);
        });
  });
  keepRolled(e);
}
