//===- VectorizeRows.cpp - Loops over rows as vector code -----------------===//
//
// LLVM unrolls a short loop before it would vectorise it, and then seldom packs
// the scalars again. So rows are widened here, which also leaves LLVM far less
// to compile. Upstream's vectorisers take only affine and linalg ops.
//
//===----------------------------------------------------------------------===//

#include "Vectors.h"

#include "Builder/Combiner.h"
#include "Builder/Numbers.h"
#include "Builder/Types.h"
#include "Polynomials.h"
#include "Rows.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Machine.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::segops {
#define GEN_PASS_DEF_VECTORIZEROWSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// A register or two on any CPU, so that a step never spills.
static constexpr int64_t kLanes = 16;

/// Below this, LLVM's loop vectoriser would leave only its remainder loop.
static constexpr int64_t kNarrowestVectorisedRow = 8;

/// Other widths, as that of `i1`, have another layout in a vector.
static bool isLane(Type type) {
  return type.isIntOrFloat() &&
         llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth());
}

static bool isElement(Type type) {
  auto complexType = dyn_cast<ComplexType>(type);
  return isLane(complexType ? complexType.getElementType() : type);
}

static bool hasVectorForm(Operation &op) {
  auto fits = [](Type type) { return isLane(type) || type.isInteger(1); };
  if (isa<complex::AddOp, complex::CreateOp, complex::ImOp, complex::ReOp>(op))
    return isElement(op.getOperand(0).getType());
  return (isa<arith::ArithDialect>(op.getDialect()) ||
          isa<math::AbsFOp, math::ErfOp, math::ExpOp, math::ExpM1Op,
              math::LogOp, math::Log1pOp, math::SqrtOp, math::TanhOp>(op)) &&
         OpTrait::hasElementwiseMappableTraits(&op) &&
         llvm::all_of(op.getOperandTypes(), fits) &&
         llvm::all_of(op.getResultTypes(), fits);
}

static bool isSelected(memref::LoadOp load) {
  return (load.getType().isF32() || load.getType().isF64()) &&
         llvm::any_of(load->getUsers(), llvm::IsaPred<arith::SelectOp>);
}

/// Hides where `vector` came from. LLVM makes a masked store of a selection
/// that may put back what was loaded, and AMD's cores take 40 cycles for one.
static Value emitFence(Emitter &e, Value vector) {
  return LLVM::CallIntrinsicOp::create(e, vector.getType(),
                                       e.getStringAttr("llvm.arithmetic.fence"),
                                       vector)
      .getResult(0);
}

static int64_t countInLine(memref::PrefetchOp prefetch) {
  return cpu::kCacheLine /
         getElementSize(prefetch.getMemRefType().getElementType());
}

/// Moves them to a loop of their own, which goes line by line. LLVM would not
/// vectorise a loop that has one.
static void hoistPrefetches(scf::ForOp loop) {
  auto prefetches = llvm::to_vector(loop.getOps<memref::PrefetchOp>());
  if (prefetches.empty())
    return;
  Emitter e(loop);
  Value step = e.index(countInLine(prefetches.front()));
  auto copy = cast<scf::ForOp>(e.clone(*loop));
  copy.setStep(step);
  auto ops = llvm::to_vector(
      llvm::make_pointer_range(copy.getBody()->without_terminator()));
  for (Operation *op : llvm::reverse(ops))
    if (op->use_empty() && !isa<memref::PrefetchOp>(op))
      op->erase();
  for (memref::PrefetchOp each : prefetches)
    each.erase();
}

namespace {
class RowVectorizer {
public:
  explicit RowVectorizer(scf::ForOp loop)
      : e(loop), loop(loop), width(e.index(loop.getUpperBound())) {}

  void run();

private:
  LogicalResult findVarying();
  Values emitStep(Index first, int64_t lanes, ValueRange sums);
  void emitElementwise();
  Value emitSum();

  Emitter e;
  scf::ForOp loop;
  Index width;
  /// The values of the loop that become vectors.
  DenseSet<Value> varying;
};
} // namespace

/// Fails unless all that differs between columns comes from rows in memory, by
/// arithmetic that vectors have.
LogicalResult RowVectorizer::findVarying() {
  if (!llvm::all_of(loop.getResultTypes(), isLane))
    return failure();
  varying.insert_range(loop.getRegionIterArgs());
  // The column, and what is a fixed distance from it.
  DenseSet<Value> columns = {loop.getInductionVar()};
  auto isColumn = [&](Value value) { return columns.contains(value); };
  auto varies = [&](Value value) {
    return isColumn(value) || varying.contains(value);
  };
  auto isRow = [&](auto access) {
    ValueRange indices = access.getIndices();
    MemRefType type = access.getMemRefType();
    return !indices.empty() && isColumn(indices.back()) &&
           llvm::none_of(indices.drop_back(), varies) &&
           type.isLastDimUnitStride() && isElement(type.getElementType());
  };
  auto canWiden = [&](Operation &op) {
    if (auto store = dyn_cast<memref::StoreOp>(op))
      return isRow(store);
    if (auto load = dyn_cast<memref::LoadOp>(op))
      return isRow(load);
    if (auto prefetch = dyn_cast<memref::PrefetchOp>(op))
      return isRow(prefetch);
    return hasVectorForm(op);
  };
  for (Operation &op : loop.getBody()->without_terminator()) {
    int64_t numVarying = llvm::count_if(op.getOperands(), varies);
    if (numVarying == 0 && op.getNumRegions() == 0 && !isa<memref::StoreOp>(op))
      continue;
    if (isa<arith::AddIOp>(op) && numVarying == 1 &&
        llvm::any_of(op.getOperands(), isColumn))
      columns.insert(op.getResult(0));
    else if (canWiden(op))
      varying.insert_range(op.getResults());
    else
      return failure();
  }
  return success();
}

/// Emits the loop's body for `lanes` columns from `first`, and returns what it
/// yields. `sums` are vectors, in place of what the loop carries.
Values RowVectorizer::emitStep(Index first, int64_t lanes, ValueRange sums) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), first.value);
  mapping.map(loop.getRegionIterArgs(), sums);
  auto widen = [&](Type type) { return VectorType::get({lanes}, type); };
  auto getVector = [&](Value value) -> Value {
    Value mapped = mapping.lookupOrDefault(value);
    return varying.contains(value) ? mapped
                                   : cpu::emitBroadcast(e, mapped, lanes);
  };
  auto remap = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value v) { return mapping.lookupOrDefault(v); });
  };
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (auto store = dyn_cast<memref::StoreOp>(op)) {
      cpu::emitVectorStore(e, getVector(store.getValue()),
                           mapping.lookupOrDefault(store.getMemRef()),
                           remap(store.getIndices()));
    } else if (auto prefetch = dyn_cast<memref::PrefetchOp>(op)) {
      Values indices = remap(prefetch.getIndices());
      Index column = e.index(indices.back());
      for (int64_t n = 0; n < lanes; n += countInLine(prefetch)) {
        indices.back() = column + n;
        cpu::emitPrefetch(e, prefetch.getMemref(), indices);
      }
    } else if (op.getNumResults() == 0 || !varying.contains(op.getResult(0))) {
      e.clone(op, mapping);
    } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
      Value row =
          cpu::emitVectorLoad(e, mapping.lookupOrDefault(load.getMemRef()),
                              remap(load.getIndices()), lanes);
      mapping.map(load.getResult(), isSelected(load) ? emitFence(e, row) : row);
    } else if (isa<complex::ComplexDialect>(op.getDialect())) {
      mapping.map(
          op.getResult(0),
          cpu::emitComplexOp(e, &op,
                             llvm::map_to_vector(op.getOperands(), getVector)));
    } else {
      Values operands = llvm::map_to_vector(op.getOperands(), getVector);
      Operation *wide = e.clone(op, mapping);
      wide->setOperands(operands);
      for (Value result : wide->getResults())
        result.setType(widen(result.getType()));
    }
  }
  return remap(loop.getYieldedValues());
}

void RowVectorizer::emitElementwise() {
  int64_t columns = width.getConstant().value_or(INT64_MAX);
  // A polynomial is a long chain, so it takes several side by side to fill a
  // core.
  int64_t most = cpu::hasPolynomials(*loop.getBody()) ? 2 * kLanes : kLanes;
  if (columns <= cpu::kWidestUnrolledRow) {
    for (int64_t first = 0; first < columns; first += most)
      emitStep(e.index(first), std::min(most, columns - first), {});
    return;
  }
  e.forRange(0, width & -most, {most, Loop::Rolled},
             [&](Index j) { emitStep(j, most, {}); });
  // A narrow row is all remainder, so that takes no loops.
  e.when((width & (most - 1)) != 0, [&] {
    for (int64_t lanes = most / 2; lanes >= 1; lanes /= 2)
      e.when((width & lanes) != 0,
             [&] { emitStep(width & (-2 * lanes), lanes, {}); });
  });
}

///   sums = 16 zeros
///   for lanes in 16, 8, 4, 2, 1:
///     while that many columns are left: sums += the next of them
///     sums = its lower half + its upper half
Value RowVectorizer::emitSum() {
  Type element = loop.getResult(0).getType();
  Combiner add = {Combiner::Add, element};
  Value zero = add.emitExactIdentity(e);
  Value sums =
      vector::BroadcastOp::create(e, VectorType::get({kLanes}, element), zero);
  Index done = e.index(0);
  for (int64_t lanes = kLanes; lanes >= 1; lanes /= 2) {
    if (lanes < kLanes) {
      auto getHalf = [&](int64_t first) -> Value {
        return vector::ShuffleOp::create(
            e, sums, sums, llvm::to_vector(llvm::seq(first, first + lanes)));
      };
      Value lower = getHalf(0);
      sums = add.emitCombine(e, lower, getHalf(lanes));
    }
    Index end = width & -lanes;
    Loop hint = width.getConstant() ? Loop::Plain : Loop::Rolled;
    sums =
        e.fold(done, end, {lanes, hint}, sums, [&](Index j, ValueRange before) {
          return emitStep(j, lanes, before);
        })[0];
    done = end;
  }
  return add.emitCombine(e, loop.getInitArgs()[0],
                         vector::ExtractOp::create(e, sums, 0));
}

void RowVectorizer::run() {
  if (failed(findVarying())) {
    hoistPrefetches(loop);
    if (width.getConstant().value_or(INT64_MAX) >= kNarrowestVectorisedRow)
      setHint(loop, Loop::OneVectorWide);
    return;
  }
  if (loop.getNumResults() == 0)
    emitElementwise();
  else
    loop.getResult(0).replaceAllUsesWith(emitSum());
  loop.erase();
}

/// Upstream's fusion of reshapes leaves columns as affine expressions.
static void expandAffineIndices(scf::ForOp loop) {
  for (auto op :
       llvm::make_early_inc_range(loop.getOps<affine::AffineApplyOp>())) {
    IRRewriter rewriter(op);
    if (auto index = affine::expandAffineMap(
            rewriter, op.getLoc(), op.getAffineMap(), op.getOperands()))
      rewriter.replaceOp(op, *index);
  }
}

static void vectorize(scf::ForOp loop) {
  setHint(loop, Loop::Plain);
  expandAffineIndices(loop);
  moveLoopInvariantCode(loop);
  RowVectorizer(loop).run();
}

namespace {
struct VectorizeRowsPass final
    : segops::impl::VectorizeRowsPassBase<VectorizeRowsPass> {
  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation()->walk([&](scf::ForOp loop) {
      if (isAlongRow(loop) && loop.getNumResults() <= 1 &&
          isZeroInteger(loop.getLowerBound()) && isOneInteger(loop.getStep()))
        loops.push_back(loop);
    });
    llvm::for_each(loops, vectorize);
  }
};
} // namespace
