//===- Blocks.cpp - Checking items by the vector --------------------------===//

#include "Blocks.h"
#include "Target/CPU/Hints.h"

#include "Builder/LoopState.h"

using namespace mlir;
using namespace mlir::segops;

Bool cpu::emitAllOf(Emitter &e, int64_t count,
                    function_ref<Bool(Index)> holds) {
  return fold(e, 0, count, Loop::SixteenWide, e.boolean(true),
              [&](Index n, Bool before) { return before & holds(n); });
}

void cpu::forEachBlock(Emitter &e, Index begin, Index end,
                       function_ref<Bool(Index)> isPlain,
                       function_ref<void(Index)> takeBlock,
                       function_ref<void(Index)> takeItem) {
  e.forRange(begin, end, {kBlockLength, Loop::Rolled}, [&](Index first) {
    auto areAllPlain = [&] {
      return emitAllOf(e, kBlockLength,
                       [&](Index n) { return isPlain(first + n); });
    };
    Bool isFast = choose(emitLikely(first + kBlockLength <= end), areAllPlain,
                         [&] { return e.boolean(false); });
    e.when(
        emitLikely(isFast), [&] { takeBlock(first); },
        [&] {
          e.forRange(first, (first + kBlockLength).min(end), Loop::Rolled,
                     takeItem);
        });
  });
}
