//===- RearrangeSpans.cpp - Move spans instead of strings -----------------===//

#include "Builder/Generics.h"
#include "Builder/Strings.h"
#include "Builder/Types.h"
#include "Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::segops {
#define GEN_PASS_DEF_REARRANGESPANSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

static Value emitNoBytes(Emitter &e) {
  return emitCast(e, emitEmpty(e, e.getI8Type(), e.index(0)),
                  ShapedType::kDynamic);
}

static bool isNoBytes(Value bytes) {
  auto cast = bytes.getDefiningOp<tensor::CastOp>();
  return cast && cast.getSource().getType().getShape() == ArrayRef<int64_t>(0L);
}

/// `positions`, a tensor or a scalar, moved on by `base`.
static Value emitShifted(Emitter &e, Value positions, Index base) {
  if (base.getConstant() == 0)
    return positions;
  if (positions.getType().isIndex())
    return e.index(positions) + base;
  return emitGenerate(e, emitEmpty(e, e.getIndexType(), e.dims(positions)),
                      [&](ArrayRef<Index> at) {
                        return e.loadIndex(positions, getValues(at)) + base;
                      });
}

/// Makes all of `strings` point into one pool of bytes, which it returns.
static Value emitSharedPool(Emitter &e, MutableArrayRef<Spans> strings) {
  llvm::MapVector<Value, Index> bases;
  Index size = e.index(0);
  for (Spans &spans : strings) {
    if (isNoBytes(spans.bytes))
      continue;
    if (bases.try_emplace(spans.bytes, size).second)
      size = size + e.dim(spans.bytes, 0);
    spans.begin = emitShifted(e, spans.begin, bases[spans.bytes]);
    spans.end = emitShifted(e, spans.end, bases[spans.bytes]);
  }
  if (bases.size() > 1)
    return tensor::ConcatOp::create(e, 0, llvm::to_vector(bases.keys()));
  return bases.empty() ? emitNoBytes(e) : bases.front().first;
}

/// Whether `op` can only move strings about. Upstream ops know nothing of
/// strings, so that holds if no string is made inside it.
static bool onlyRearranges(Operation *op) {
  if (!isa_and_present<tensor::TensorDialect, linalg::LinalgDialect,
                       arith::ArithDialect>(op->getDialect()))
    return false;
  auto makesStrings = [](Operation *nested) {
    bool moves = isa_and_present<tensor::TensorDialect, linalg::LinalgDialect,
                                 arith::ArithDialect, scf::SCFDialect>(
                     nested->getDialect()) &&
                 !isa<tensor::EmptyOp, arith::ConstantOp>(nested);
    return !moves && touchesStrings(nested) ? WalkResult::interrupt()
                                            : WalkResult::advance();
  };
  return !op->walk(makesStrings).wasInterrupted();
}

/// Uninitialised spans could point anywhere, so these strings are empty.
static void rewriteEmpty(tensor::EmptyOp op) {
  Emitter e(op);
  Value empty = tensor::EmptyOp::create(e, op.getType().getShape(),
                                        e.getIndexType(), op.getDynamicSizes());
  Value zeros =
      emitGenerate(e, empty, [&](ArrayRef<Index>) { return e.index(0); });
  IRRewriter(e).replaceOp(op, emitFromSpans(e, {zeros, zeros, emitNoBytes(e)}));
}

namespace {
class Rearranger {
public:
  /// Runs `op` twice: on where its strings begin, and on where they end.
  void rewrite(Operation *op) {
    Emitter e(op);
    SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    used.remove_if([](Value value) { return !holdsStrings(value.getType()); });
    auto strings = llvm::map_to_vector(
        used, [&](Value value) { return getSpans(e, value); });
    Value bytes = emitSharedPool(e, strings);

    auto cloneOn = [&](Value Spans::*positions) {
      IRMapping mapping;
      for (auto [value, spans] : llvm::zip_equal(used, strings))
        mapping.map(value, spans.*positions);
      Operation *clone = e.clone(*op, mapping);
      replaceScalarTypes(clone, [&](Type type) -> Type {
        return isa<StringType>(type) ? e.getIndexType() : nullptr;
      });
      return clone->getResults();
    };
    Values results = cloneOn(&Spans::begin);
    ValueRange ends = cloneOn(&Spans::end);
    for (auto [type, result, end] :
         llvm::zip_equal(op->getResultTypes(), results, ends))
      if (holdsStrings(type))
        result = emitFromSpans(e, {result, end, bytes});
    IRRewriter(e).replaceOp(op, results);
  }

private:
  /// The same values each time, so that a pool is never joined to itself.
  Spans getSpans(Emitter &e, Value strings) {
    if (auto op = strings.getDefiningOp<FromSpansOp>())
      return {op.getBegin(), op.getEnd(), op.getBytes()};
    auto [entry, isNew] = known.try_emplace(strings);
    if (isNew) {
      OpBuilder::InsertionGuard guard(e);
      e.setInsertionPointAfterValue(strings);
      entry->second = emitToSpans(e, strings);
    }
    return entry->second;
  }

  DenseMap<Value, Spans> known;
};

struct RearrangeSpansPass final
    : segops::impl::RearrangeSpansPassBase<RearrangeSpansPass> {
  void runOnOperation() override {
    Rearranger rearranger;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!touchesStrings(op))
        return WalkResult::advance();
      if (auto empty = dyn_cast<tensor::EmptyOp>(op))
        rewriteEmpty(empty);
      else if (onlyRearranges(op))
        rearranger.rewrite(op);
      else
        return WalkResult::advance();
      return WalkResult::skip();
    });
  }
};
} // namespace
