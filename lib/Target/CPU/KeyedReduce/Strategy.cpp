//===- Strategy.cpp - The CPU strategies of keyed_reduce ------------------===//

#include "Strategy.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// In the order of the enum.
static constexpr StringLiteral kNames[] = {
    "empty",          "offsets", "small",     "few-keys", "crowded-keys",
    "sparse-updates", "sorted",  "many-keys", "wide-rows"};

StringRef cpu::getName(Strategy strategy) {
  return kNames[static_cast<size_t>(strategy)];
}

std::optional<Strategy> cpu::parseStrategy(StringRef name) {
  const StringLiteral *found = llvm::find(kNames, name);
  if (found == std::end(kNames))
    return std::nullopt;
  return static_cast<Strategy>(found - std::begin(kNames));
}

Bool cpu::emitStrategy(Strategy strategy, const Plan &plan) {
  switch (strategy) {
  case Strategy::Empty:
    emitEmpty(plan);
    break;
  case Strategy::Offsets:
    emitOffsets(plan);
    break;
  case Strategy::Small:
    emitSmall(plan);
    break;
  case Strategy::FewKeys:
    emitFewKeys(plan);
    break;
  case Strategy::CrowdedKeys:
    emitCrowdedKeys(plan);
    break;
  case Strategy::SparseUpdates:
    emitSparseUpdates(plan);
    break;
  case Strategy::Sorted:
    return emitSorted(plan);
  case Strategy::ManyKeys:
    emitManyKeys(plan);
    break;
  case Strategy::WideRows:
    emitWideRows(plan);
    break;
  }
  return plan.e.boolean(true);
}

void cpu::emitTrace(Emitter &e, StringRef strategy, IndexOperand numBuckets,
                    IndexOperand numMerged, IndexOperand numTasks) {
  TraceOp::create(
      e, (strategy + ": {0} buckets, {1} of them in pieces, {2} tasks").str(),
      getValues({numBuckets.get(e), numMerged.get(e), numTasks.get(e)}));
}
