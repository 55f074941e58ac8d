//===- PrimitivesToLoops.cpp - The portable lowering ----------------------===//

#include "Reference.h"

#include "Builder/ItemReader.h"
#include "Builder/Regions.h"
#include "Builder/Tensors.h"
#include "Target/Passes.h"
#include "Upstream/Reshapes.h"
#include "segops/Pipelines/Patterns.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PRIMITIVESTOLOOPSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::reference;

static Value increment(Emitter &e, Value counts, Index position) {
  return insert(e, e.loadIndex(counts, {position}) + 1, counts, {position});
}

/// A loop that carries `tensors` over the items that `item` does not drop.
static Values forEachKept(Emitter &e, Value numItems, Region &item,
                          Checks checks, ArrayRef<Value> tensors,
                          function_ref<Values(const Item &, Values)> body) {
  return e.fold(0, e.index(numItems), tensors, [&](Index i, ValueRange state) {
    Item current = inlineItem(e, item, i, checks);
    return e.choose(
        current.key >= 0, [&] { return body(current, state); },
        [&] { return Values(state); });
  });
}

/// A counting sort:
///   for i in items: offsets[key(i) + 1] += 1
///   offsets = prefix sums; next = offsets
///   for i in items: dest[next[key(i)]++, :] = value(:, scalars(i))
static Values lower(Emitter &e, GroupByOp op) {
  Index numKeys = e.dim(op.getOffsets(), 0) - 1;
  Value offsets =
      forEachKept(e, op.getNumItems(), op.getItem(), Checks::Keep,
                  fill(e, e.index(0), op.getOffsets()),
                  [&](const Item &item, Values counts) {
                    return Values{increment(e, counts[0], item.key + 1)};
                  })[0];
  offsets = update(e, 0, numKeys, offsets, [&](Index k, Value sums) {
    Index before = e.loadIndex(sums, {k});
    return insert(e, e.loadIndex(sums, {k + 1}) + before, sums, {k + 1});
  });

  Values state = {offsets};
  llvm::append_range(state, op.getDests());
  state = forEachKept(
      e, op.getNumItems(), op.getItem(), Checks::Drop, state,
      [&](const Item &item, Values next) {
        Index row = e.loadIndex(next[0], {item.key});
        next[0] = insert(e, row + 1, next[0], {item.key});
        for (auto [value, dest, init] : llvm::zip_equal(
                 op.getValues(), llvm::drop_begin(next), op.getDests()))
          dest = update(e, 0, e.dim(init, 1), dest, [&](Index j, Value rows) {
            return insert(e, inlineValue(e, value, j, item.scalars), rows,
                          {row, j});
          });
        return next;
      });
  state[0] = offsets;
  return state;
}

static Values lower(Emitter &e, MapItemsOp op) {
  return {emitAsGeneric(e, op)};
}

static Values lower(Emitter &e, ScanOp op) {
  Value sums = insert(e, e.index(0), op.getDest(), {e.index(0)});
  return {update(e, 0, e.index(op.getNumItems()), sums, [&](Index i, Value s) {
    Index length = e.index(inlineRegion(e, op.getItem(), i.value)[0]);
    return insert(e, e.loadIndex(s, {i}) + length, s, {i + 1});
  })};
}

static Values lower(Emitter &e, CopySpansOp op) {
  StringRef text = op.getSeparator();
  Value separator = arith::ConstantOp::create(
      e, DenseElementsAttr::get(
             RankedTensorType::get({std::ssize(text)}, e.getI8Type()),
             ArrayRef(text.bytes_begin(), text.size())));
  auto copy = [&](Value source, Index from, Value dest, Index to, Index count) {
    return update(e, 0, count, dest, [&](Index b, Value bytes) {
      Value byte = e.load(source, {from + b});
      return insert(e, byte, bytes, {to + b});
    });
  };
  return {update(
      e, 0, e.index(op.getNumItems()), op.getDest(), [&](Index i, Value dest) {
        Values span = inlineRegion(e, op.getItem(), i.value);
        Index length = e.index(span[1]);
        Index start = e.loadIndex(op.getStarts(), {i});
        dest = copy(op.getSource(), e.index(span[0]), dest, start, length);
        if (text.empty())
          return dest;
        Index end = start + length;
        Index room = e.loadIndex(op.getStarts(), {i + 1}) - end;
        return copy(separator, e.index(0), dest, end, room);
      })};
}

template <typename OpTy>
static LogicalResult rewrite(OpTy op, PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return rewriter.notifyMatchFailure(op, "not on tensors");
  Emitter e(op, rewriter);
  rewriter.replaceOp(op, lower(e, op));
  return success();
}

void segops::populatePrimitivesToLoopsPatterns(RewritePatternSet &patterns) {
  patterns.add(rewrite<KeyedReduceOp>)
      .add(rewrite<MapItemsOp>)
      .add(rewrite<GroupByOp>)
      .add(rewrite<ScanOp>)
      .add(rewrite<CopySpansOp>);
}

namespace {
struct PrimitivesToLoopsPass final
    : segops::impl::PrimitivesToLoopsPassBase<PrimitivesToLoopsPass> {
  void runOnOperation() override {
    getOperation()->walk([](tensor::ExpandShapeOp op) {
      if (!isHostOp(op))
        avoidAmbiguousExpansion(op);
    });
    RewritePatternSet patterns(&getContext());
    populatePrimitivesToLoopsPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    getOperation()->walk([&](Operation *op) {
      if (!isPrimitive(op))
        return;
      op->emitOpError(isa<GroupSpansOp, GroupedProductOp>(op)
                          ? "was prepared for the tuned CPU lowering alone"
                          : "must be on tensors for the portable lowering");
      signalPassFailure();
    });
  }
};
} // namespace
