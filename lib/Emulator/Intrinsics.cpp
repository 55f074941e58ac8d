//===- Intrinsics.cpp - NVVM's intrinsics, on the host --------------------===//

#include "Intrinsics.h"

#include "Block.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir::segops;
using namespace mlir::segops::emulator;
using Word = uint64_t;

static int64_t getLane() { return Block::get().getThread() % kWarpSize; }

namespace {
enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };
} // namespace

/// As the PTX manual defines `shfl.sync`.
template <Shuffle mode>
static Word shuffle(Word site, Word mask, Word value, Word operand,
                    Word control) {
  std::span<const Word> values = Block::get().exchange(site, mask, value);
  auto field = [](Word bits) { return static_cast<int64_t>(bits % kWarpSize); };
  int64_t lane = getLane(), offset = field(operand),
          segment = field(control >> 8);
  int64_t bound = (lane & segment) | (field(control) & ~segment);
  int64_t source = (lane & segment) | (offset & ~segment);
  if (mode != Shuffle::Index)
    source = mode == Shuffle::Up     ? lane - offset
             : mode == Shuffle::Down ? lane + offset
                                     : lane ^ offset;
  bool isInRange = mode == Shuffle::Up ? source >= bound : source <= bound;
  return values[isInRange ? source : lane];
}

/// The lanes that give `wanted`, as a mask.
static Word findLanes(Word site, Word mask, Word value, Word wanted) {
  std::span<const Word> values = Block::get().exchange(site, mask, value);
  Word lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    lanes |= Word{values[lane] == wanted} << lane;
  return lanes;
}

template <auto read>
static Word readRegister(Word, Word, Word, Word, Word) {
  return read(Block::get());
}

Intrinsic emulator::findIntrinsic(llvm::StringRef name) {
  if (name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return llvm::StringSwitch<Intrinsic>(name)
        .Case("tid.x", readRegister<[](Block &b) { return b.getThread(); }>)
        .Case("ctaid.x", readRegister<[](Block &b) { return b.getNumber(); }>)
        .Case("ntid.x",
              readRegister<[](Block &b) { return b.getLaunch().numThreads; }>)
        .Case("nctaid.x",
              readRegister<[](Block &b) { return b.getLaunch().numBlocks; }>)
        .Default(nullptr);
  name.consume_front("llvm.nvvm.");
  return llvm::StringSwitch<Intrinsic>(name)
      .Case("shfl.sync.up.i32", shuffle<Shuffle::Up>)
      .Case("shfl.sync.down.i32", shuffle<Shuffle::Down>)
      .Case("shfl.sync.bfly.i32", shuffle<Shuffle::Butterfly>)
      .Case("shfl.sync.idx.i32", shuffle<Shuffle::Index>)
      .Case("vote.ballot.sync",
            [](Word site, Word mask, Word holds, Word, Word) {
              return findLanes(site, mask, holds, 1);
            })
      .Cases({"match.any.sync.i32", "match.any.sync.i64"},
             [](Word site, Word mask, Word value, Word, Word) {
               return findLanes(site, mask, value, value);
             })
      .Case("bar.warp.sync",
            [](Word site, Word mask, Word, Word, Word) {
              return Block::get().exchange(site, mask, 0)[0];
            })
      .Case("barrier.cta.sync.aligned.all",
            [](Word site, Word, Word, Word, Word) {
              Block::get().waitForBlock(site);
              return Word{0};
            })
      .Default(nullptr);
}

void *emulator::translateAddress(Word address, Word size, Word alignment,
                                 Word isAtomic) {
  Block &block = Block::get();
  if (isAtomic)
    block.pause();
  return block.access(address, size, alignment);
}
