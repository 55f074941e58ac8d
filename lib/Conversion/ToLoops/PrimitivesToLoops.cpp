//===- PrimitivesToLoops.cpp - The portable lowering ----------------------===//

#include "segops/Codegen/Combiner.h"
#include "segops/Codegen/Regions.h"
#include "segops/Codegen/Tensors.h"
#include "segops/Conversion/Passes.h"
#include "segops/Pipelines/Patterns.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PRIMITIVESTOLOOPSPASS
#include "segops/Conversion/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static Value insert(Emitter &e, Value element, Value tensor,
                    ArrayRef<Value> indices) {
  return tensor::InsertOp::create(e, element, tensor, indices);
}

static Value fill(Emitter &e, Value element, Value tensor) {
  return linalg::FillOp::create(e, element, tensor).getResult(0);
}

static Value increment(Emitter &e, Value counts, Index position) {
  return insert(e, e.loadIndex(counts, {position}) + 1, counts, {position});
}

/// A loop that carries one tensor.
static Value update(Emitter &e, IndexOperand begin, IndexOperand end,
                    Value tensor, function_ref<Value(Index, Value)> body) {
  return e.fold(begin, end, tensor, [&](Index i, ValueRange carried) {
    return Values{body(i, carried[0])};
  })[0];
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

///   for i in items: item(i)           // unless fresh: fail before any write
///   for i in items:
///     key, scalars = item(i)
///     acc[key, :] = combine(acc[key, :], value(:, scalars)); count[key] += 1
///   dest[k, :] = finish(acc[k, :], count[k])
static Values lower(Emitter &e, KeyedReduceOp op) {
  Combiner combiner(op);
  Value dest = op.getDest();
  Index width = e.dim(dest, 1);
  // Rows without elements need no counts, however many rows there are.
  Bool hasElements = width > 0;
  Index numKeys = e.select(hasElements, e.dim(dest, 0), 0);
  bool finishes = !op.getFinish().empty();

  Values state = {finishes ? emitEmpty(e, combiner.type, e.dims(dest)) : dest};
  if (op.getFresh())
    state[0] = fill(e, combiner.emitIdentity(e), state[0]);
  else
    e.forRange(0, e.index(op.getNumItems()),
               [&](Index i) { inlineItem(e, op.getItem(), i); });
  if (op.needsCounts())
    state.push_back(
        fill(e, e.index(0), emitEmpty(e, e.getIndexType(), numKeys)));

  state = forEachKept(
      e, op.getNumItems(), op.getItem(),
      op.getFresh() ? Checks::Keep : Checks::Drop, state,
      [&](const Item &item, Values next) {
        next[0] = update(e, 0, width, next[0], [&](Index j, Value acc) {
          Value value = inlineValue(e, op.getValue(), j, item.scalars);
          Value old = e.load(acc, {item.key, j});
          return insert(e, combiner.emitCombine(e, old, value), acc,
                        {item.key, j});
        });
        if (op.needsCounts())
          next[1] = e.choose(
              hasElements,
              [&] { return Values{increment(e, next[1], item.key)}; },
              [&] { return Values{next[1]}; })[0];
        return next;
      });
  if (!finishes)
    return {state[0]};
  return {emitGenerate(e, dest, [&](ArrayRef<Index> at) {
    Value acc = e.load(state[0], getValues(at));
    Value count = op.needsCounts() ? e.load(state[1], {at[0]}) : e.index(0);
    return inlineFinish(e, op.getFinish(), acc, e.index(count), at[0], at[1]);
  })};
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

/// Upstream's own lowering crashes on a dimension that expands into two dynamic
/// ones, and the portable form must not need ours.
static void avoidAmbiguousExpansion(tensor::ExpandShapeOp op) {
  RankedTensorType type = op.getResultType();
  auto isAmbiguous = [&](ArrayRef<int64_t> group) {
    return llvm::count_if(
               group, [&](int64_t dim) { return type.isDynamicDim(dim); }) > 1;
  };
  if (llvm::none_of(op.getReassociationIndices(), isAmbiguous))
    return;
  Emitter e(op);
  Value shape = tensor::FromElementsOp::create(
      e,
      getValueOrCreateConstantIndexOp(e, e.getLoc(), op.getMixedOutputShape()));
  IRRewriter(e).replaceOpWithNewOp<tensor::ReshapeOp>(op, type, op.getSrc(),
                                                      shape);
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
      .add(rewrite<GroupByOp>)
      .add(rewrite<ScanOp>)
      .add(rewrite<CopySpansOp>);
}

namespace {
struct PrimitivesToLoopsPass final
    : segops::impl::PrimitivesToLoopsPassBase<PrimitivesToLoopsPass> {
  void runOnOperation() override {
    getOperation()->walk(avoidAmbiguousExpansion);
    RewritePatternSet patterns(&getContext());
    populatePrimitivesToLoopsPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    getOperation()->walk([&](Operation *op) {
      if (!isa<KeyedReduceOp, GroupByOp, ScanOp, CopySpansOp>(op))
        return;
      op->emitOpError("must be on tensors for the portable lowering");
      signalPassFailure();
    });
  }
};
} // namespace
