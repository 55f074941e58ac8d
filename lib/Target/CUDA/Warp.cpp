//===- Warp.cpp - What the threads of a block do together -----------------===//

#include "Warp.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

static Value emitAllLanes(Emitter &e) { return e.constant(e.getI32Type(), -1); }

static Index emitCountLanes(Emitter &e, Value mask) {
  return e.index(math::CtPopOp::create(e, mask));
}

/// A mask of the lanes in which `condition` holds.
static Value emitBallot(Bool condition) {
  Emitter &e = *condition.e;
  return NVVM::VoteSyncOp::create(e, e.getI32Type(), emitAllLanes(e),
                                  condition.value, NVVM::VoteSyncKind::ballot);
}

Bool simt::emitAnyLane(Bool condition) {
  return condition.e->index(emitBallot(condition)) != 0;
}

Value simt::emitShuffle(Emitter &e, Value value, gpu::ShuffleMode mode,
                        IndexOperand offset) {
  Type type = value.getType(), word = e.getI32Type();
  auto shuffle = [&](Value part) { return emitShuffle(e, part, mode, offset); };
  auto through = [&](auto there, auto back, Type middle) -> Value {
    Value moved = shuffle(decltype(there)::create(e, middle, value));
    return decltype(back)::create(e, type, moved);
  };
  if (type == word) {
    Value lane = e.integer(word, offset.get(e));
    return gpu::ShuffleOp::create(e, value, lane, e.constant(word, kWarpSize),
                                  mode)
        .getShuffleResult();
  }
  if (isa<ComplexType>(type)) {
    Value re = shuffle(complex::ReOp::create(e, value));
    Value im = shuffle(complex::ImOp::create(e, value));
    return complex::CreateOp::create(e, type, re, im);
  }
  if (type.isIndex())
    return through(arith::IndexCastOp(), arith::IndexCastOp(), e.getI64Type());
  unsigned bits = type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type))
    return through(arith::BitcastOp(), arith::BitcastOp(),
                   e.getIntegerType(bits));
  if (bits < 32)
    return through(arith::ExtUIOp(), arith::TruncIOp(), word);
  Value half = e.constant(type, 32);
  Value low = through(arith::TruncIOp(), arith::ExtUIOp(), word);
  value = arith::ShRUIOp::create(e, value, half);
  Value high = through(arith::TruncIOp(), arith::ExtUIOp(), word);
  return arith::OrIOp::create(e, low, arith::ShLIOp::create(e, high, half));
}

Values
simt::emitAcrossLanes(Emitter &e, ArrayRef<Value> values, IndexOperand firstBit,
                      IndexOperand endBit,
                      function_ref<Values(ValueRange, ValueRange)> combine) {
  return e.fold(firstBit, endBit, values, [&](Index bit, ValueRange own) {
    return combine(own, llvm::map_to_vector(own, [&](Value each) {
                     return emitShuffle(e, each, gpu::ShuffleMode::XOR,
                                        e.index(1) << bit);
                   }));
  });
}

void simt::emitWarpBarrier(Emitter &e) {
  NVVM::SyncWarpOp::create(e, emitAllLanes(e));
}

Bool simt::emitArriveAsWarp(Index lane, Index counter, Index count) {
  Emitter &e = *lane.e;
  emitWarpBarrier(e);
  Values isLast = e.choose(
      lane == 0, [&] { return Values{ArriveOp::create(e, counter, count)}; },
      [&] { return Values{e.boolean(false)}; });
  emitWarpBarrier(e);
  return {&e, emitShuffle(e, isLast[0], gpu::ShuffleMode::IDX, 0)};
}

/// A vote per bit takes a fixed time, whereas `match` takes longer the more
/// digits differ.
Peers::Peers(const Thread &thread, Bool active, Index digit, Index numBits) {
  Emitter &e = *digit.e;
  auto narrow = [&](Index bit, ValueRange peers) {
    Bool isSet = ((digit >> bit) & 1) != 0;
    Value set = emitBallot(isSet);
    Value clear = arith::XOrIOp::create(e, set, emitAllLanes(e));
    Value same = arith::SelectOp::create(e, isSet, set, clear);
    return Values{arith::AndIOp::create(e, peers[0], same)};
  };
  Value peers = e.fold(0, numBits, {emitBallot(active)}, narrow)[0];
  Value lower = e.integer(e.getI32Type(), (e.index(1) << thread.getLane()) - 1);
  count = emitCountLanes(e, peers);
  rank = emitCountLanes(e, arith::AndIOp::create(e, peers, lower));
}

Index simt::emitCommonestKey(const Thread &thread, Value key,
                             int64_t otherwise) {
  Emitter &e = *thread.id.e;
  Type word = e.getI32Type();
  Index count =
      emitCountLanes(e, NVVM::MatchSyncOp::create(e, word, emitAllLanes(e), key,
                                                  NVVM::MatchSyncKind::any));
  Index score = e.select(e.index(key) < 0, 0, count) << kWarpShift;
  // A warp does this once, and sm_75 has no `redux`.
  Value highest = emitAcrossLanes(
      e, e.integer(word, score + thread.getLane()), 0, kWarpShift,
      [&](ValueRange own, ValueRange other) {
        return Values{arith::MaxUIOp::create(e, own[0], other[0])};
      })[0];
  Index best = e.index(highest);
  Index commonest = e.index(
      emitShuffle(e, key, gpu::ShuffleMode::IDX, best & (kWarpSize - 1)));
  return e.select((best >> kWarpShift) > 1, commonest, otherwise);
}

///   sum = the inclusive scan of the warp, by shuffles
///   totals[warp] = its last sum; barrier
///   add the totals of the earlier warps; barrier, so that a loop can reuse
///   them
BlockScan::BlockScan(const Thread &thread, Index value) {
  Emitter &e = *value.e;
  int64_t numWarps = thread.blockSize / kWarpSize;
  Value totals = thread.share(e.getIndexType(), numWarps);
  Index lane = thread.getLane(), warp = thread.getWarp();
  Index sum = value;
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
    Index lower = e.index(emitShuffle(e, sum, gpu::ShuffleMode::UP, distance));
    sum = sum + e.select(lane >= distance, lower, 0);
  }
  e.when(lane == kWarpSize - 1, [&] { e.store(sum, totals, {warp}); });
  gpu::BarrierOp::create(e);
  Values sums = e.fold(
      0, numWarps, {sum - value, e.index(0)}, [&](Index other, ValueRange acc) {
        Index part = e.loadIndex(totals, {other});
        return Values{e.index(acc[0]) + e.select(other < warp, part, 0),
                      e.index(acc[1]) + part};
      });
  gpu::BarrierOp::create(e);
  before = e.index(sums[0]);
  total = e.index(sums[1]);
}
