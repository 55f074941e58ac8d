//===- PublishSlices.cpp - Returning a split's slices in a loop -----------===//

#include "Decompose.h"
#include "SparseSplit.h"

#include "Builder/Tensors.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <map>

namespace mlir::segops {
#define GEN_PASS_DEF_PUBLISHSLICESPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Up to here, a loop would be no shorter than what it replaces.
static constexpr int64_t kMostUnrolledSlices = 2;

namespace {
/// The tensors that carry a slice out of an entry point. The first three are in
/// the order of the op's results, and the others stand for values that are
/// strings.
enum class Carrier : uint8_t { Indices, Values, Shape, Count, Offsets, Bytes };

/// Slice `slices[i]` is published to `slots[i]`.
struct Destinations {
  SmallVector<int64_t> slices, slots;
};
} // namespace

/// The result of `split` that `buffer` carries, and how.
static std::optional<std::pair<OpResult, Carrier>>
findCarried(Value buffer, SparseSplitOp split) {
  std::optional<Carrier> carrier;
  if (auto packed = buffer.getDefiningOp<ToOffsetsOp>()) {
    carrier = buffer == packed.getBytes() ? Carrier::Bytes : Carrier::Offsets;
    buffer = packed.getStrings();
  } else if (auto sizes = buffer.getDefiningOp<tensor::FromElementsOp>();
             sizes && sizes.getType().getShape() == ArrayRef<int64_t>{1}) {
    auto dim = sizes.getElements().front().getDefiningOp<tensor::DimOp>();
    if (!dim || !holdsStrings(dim.getSource().getType()))
      return std::nullopt;
    carrier = Carrier::Count;
    buffer = dim.getSource();
  }
  while (auto cast = buffer.getDefiningOp<tensor::CastOp>())
    buffer = cast.getSource();
  if (buffer.getDefiningOp() != split)
    return std::nullopt;
  auto result = cast<OpResult>(buffer);
  auto own =
      static_cast<Carrier>(result.getResultNumber() / split.getNumSplit());
  return std::pair(result, carrier.value_or(own));
}

static Value emitCarrier(Emitter &e, const Slices &slices, Carrier carrier,
                         Index slice) {
  switch (carrier) {
  case Carrier::Indices:
    return slices.getIndices(slice);
  case Carrier::Values:
    return slices.getValues(slice);
  case Carrier::Shape:
    return slices.getShape(slice);
  case Carrier::Count:
    return tensor::FromElementsOp::create(e, slices.getCount(slice).value);
  case Carrier::Offsets:
    return slices.getStrings(slice).offsets;
  case Carrier::Bytes:
    return slices.getStrings(slice).bytes;
  }
  llvm_unreachable("unknown carrier");
}

static void publishSlices(SparseSplitOp split) {
  auto numSlices = static_cast<int64_t>(split.getNumSplit());
  Block &block = *split->getBlock();
  std::map<Carrier, Destinations> destinations;
  for (PublishOp op : llvm::make_early_inc_range(block.getOps<PublishOp>())) {
    std::optional<int64_t> slot = getConstantIntValue(op.getSlot());
    auto carried = findCarried(op.getBuffer(), split);
    if (!slot || !carried)
      continue;
    Destinations &list = destinations[carried->second];
    list.slices.push_back(carried->first.getResultNumber() % numSlices);
    list.slots.push_back(*slot);
    op.erase();
  }
  if (destinations.empty())
    return;
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();

  Emitter e(split);
  Slices slices(e, split);
  for (OpResult result : split.getResults())
    if (!result.use_empty())
      result.replaceAllUsesWith(emitAsDeclared(
          e, slices.getResult(result.getResultNumber()), result));
  split.erase();

  // Before the other results, the last of which may overwrite an argument.
  auto others = block.getOps<PublishOp>();
  e.setInsertionPoint(others.empty() ? block.getTerminator() : *others.begin());
  for (const auto &[carrier, list] : destinations) {
    Value numbers = emitIndexVector(e, list.slices);
    Value slots = emitIndexVector(e, list.slots);
    e.forRange(0, std::ssize(list.slots), [&](Index i) {
      Value buffer = emitCarrier(e, slices, carrier, e.loadIndex(numbers, {i}));
      PublishOp::create(e, buffer, e.load(slots, {i}));
    });
  }
}

namespace {
struct PublishSlicesPass final
    : segops::impl::PublishSlicesPassBase<PublishSlicesPass> {
  void runOnOperation() override {
    SmallVector<SparseSplitOp> splits;
    getOperation()->walk([&](SparseSplitOp split) {
      if (split.getNumSplit() > kMostUnrolledSlices)
        splits.push_back(split);
    });
    llvm::for_each(splits, publishSlices);
  }
};
} // namespace
