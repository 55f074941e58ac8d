//===- Plan.cpp - What follows from the sizes of a reduction --------------===//

#include "Plan.h"
#include "Thresholds.h"

#include "Builder/Numbers.h"
#include "Builder/Types.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Vector/Polynomials.h"
#include "Target/CPU/Vector/Rows.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Type Layout::getType(const Accumulator &accumulator) const {
  return isWide || accumulator.isPerRow ? accumulator.getWideType()
                                        : accumulator.type;
}

static Layout chooseLayout(const Plan &plan) {
  // One `f64` takes no more room than an `f32` and a counter.
  bool isWide = plan.width.getConstant() == 1 && !plan.hasCount;
  Layout layout = {.isWide = isWide, .carries = plan.mayDrift && !isWide};
  if (!layout.carries && !plan.hasCount)
    return layout;
  layout.counterType = plan.e.getI32Type();
  ArrayRef<Accumulator> perColumn = plan.get(Part::PerColumn);
  if (perColumn.size() != 1 ||
      (plan.valueBytes < kCounterColumnBytes).getConstant() != true)
    return layout;
  Type element = perColumn.front().type;
  if (element.isIntOrFloat() && element.getIntOrFloatBitWidth() >= 32) {
    layout.hasCounterColumn = true;
    layout.counterType = plan.e.getIntegerType(element.getIntOrFloatBitWidth());
  }
  return layout;
}

/// Leaves out a counter that only says when to carry, so that a row of 2^n
/// bytes still fills its bucket.
static Index getRowBytes(const Plan &plan) {
  const Layout &layout = plan.layout;
  Index bytes = plan.e.index(0);
  for (const Accumulator &each : plan.accumulators) {
    Type type = each.isCount ? layout.counterType : layout.getType(each);
    Index length = each.isPerRow ? plan.e.index(1) : plan.width;
    bytes = bytes + length * getElementSize(type);
  }
  return bytes.max(1);
}

/// A minimum of floats is not: the order decides between zeros, and NaNs.
static bool isCommutative(const Accumulator &accumulator) {
  return accumulator.combiner &&
         (accumulator.type.isInteger() || !accumulator.combiner->isExtremum());
}

static std::optional<Plan::Position> choosePosition(const ItemReader &reader) {
  for (const ItemInput &input : reader.inputs)
    for (auto [dim, subscript] : llvm::enumerate(input.access))
      if (subscript.isScalar())
        return {{static_cast<size_t>(subscript.getScalarNumber()),
                 reader.e.dim(input.getArray(), static_cast<int64_t>(dim))}};
  return std::nullopt;
}

Plan::Plan(Emitter &e, KeyedReduceOp op)
    : Reduction(e, op),
      hasCount(llvm::any_of(accumulators, std::mem_fn(&Accumulator::isCount))),
      mayDrift(llvm::any_of(accumulators, std::mem_fn(&Accumulator::mayDrift))),
      commutes(llvm::all_of(accumulators, isCommutative)),
      isStaged(!op.getFresh() && !accumulatesInDest()),
      position(choosePosition(*this)), heads(*this) {
  ArrayRef<Accumulator> perColumn = get(Part::PerColumn);
  int64_t movedBytes = 0;
  for (const Accumulator &each : perColumn)
    movedBytes += isConstant(each) ? 0 : getElementSize(each.type);
  int64_t elementSize =
      perColumn.empty() ? 0 : getElementSize(perColumn[0].type);
  valueBytes = width * elementSize;
  Index bytes = width * std::max(movedBytes, elementSize);
  isNarrow = bytes <= kCacheLine;
  isCheapToMove = (bytes <= kMostMovedBytes).getConstant() == true &&
                  (!op.getFused() || width.getConstant() == 1);
  hasScalarPolynomials =
      width.getConstant() == 1 && (hasPolynomials(op.getValue().front()) ||
                                   hasPolynomials(op.getCombine().front()));
  layout = chooseLayout(*this);
  rowBytes = getRowBytes(*this);
  tableBytes = numKeys * rowBytes;

  Index rowWork = getRowWork(width);
  Index missWork = e.select(tableBytes <= kCachedTableBytes, 0, kCacheMissWork);
  Index itemWork = numItems * (rowWork + missWork);
  Index work = itemWork;
  if (op.getFresh() || isStaged)
    work = work + numKeys * rowWork;
  // To share out a plain update, one thread would first have to sort it. That
  // takes as long as waiting for its rows, which are prefetched.
  isSmall =
      (op.getFresh() || isStaged ? work : numItems * rowWork) / kGrain <= 1;
  maxTasks = ((isStaged ? itemWork : work) / kGrain).max(1);

  numThreads = op.getExact()
                   ? emitNumThreads(e)
                   : (work / kWorkPerAssumedThread)
                         .clamp(kLeastAssumedThreads, kMostAssumedThreads);
  maxPieces =
      op.getExact() ? numThreads * kTasksPerThread : e.index(kAssumedMaxPieces);
}

RowState Plan::getState(ValueRange scalars) const {
  return {.perRow = emitValue(Part::PerRow, Index(), scalars),
          .getColumn =
              [this, scalars = Values(scalars),
               staged = heads.emit(scalars)](const Column &column) {
                return emitValue(Part::PerColumn, column, scalars,
                                 heads.load(staged, column));
              },
          .shape = row};
}

bool Plan::isConstant(const Accumulator &accumulator) const {
  Value yielded = getYielded(op.getValue())[accumulator.number];
  return llvm::none_of(op.getValue().getArguments(), [&](BlockArgument each) {
    return dependsOn(yielded, each);
  });
}

Values Plan::getPerItemArrays() const {
  Values arrays;
  for (const ItemInput &input : inputs)
    if (input.isPerItem())
      arrays.push_back(input.getArray());
  return arrays;
}

void Plan::readAhead(Index first, int64_t count) const {
  Values arrays = op.getInOrder();
  arrays.append(getPerItemArrays());
  emitReadAhead(e, arrays, first, count);
}

void Plan::commit(Index key, const RowState &state) const {
  cpu::forEachColumn(e, finishRow, [&](const Column &column) {
    Values whole = mergeParts(state.getColumn(Index(column)), state.perRow);
    for (const Accumulator &each : accumulators)
      whole[each.number] = emitConverted(e, whole[each.number], each.type);
    for (auto [element, dest] : llvm::zip_equal(
             emitFinish(whole, key, column, op.getDest()), op.getDests()))
      e.store(element, dest, {key, column});
  });
}

void Plan::forEachColumn(ArrayRef<Index> shape,
                         function_ref<void(const Column &)> body) const {
  if (!get(Part::PerColumn).empty())
    cpu::forEachColumn(e, shape.empty() ? ArrayRef(width) : shape, body);
}

Layout Plan::getLayoutOfTotals() const {
  return {.isWide = true, .counterType = hasCount ? e.getI64Type() : Type()};
}

bool Plan::takesBatches() const {
  return isCheapToMove && !op.getKeyless() && canDeferChecks(op.getItem()) &&
         (valueBytes * kBatchLength <= kCacheLine).getConstant() == true;
}

Index Plan::getLeastItemsPerRow() const {
  Index least = e.select(isNarrow, kLeastItemsPerNarrowRow, kLeastItemsPerRow);
  // Several accumulators for a column outweigh the result. Their tables may
  // take no more memory than a sort would.
  return get(Part::PerColumn).size() > 1 ? least.max(rowBytes / kEntryBytes)
                                         : least;
}

KeyOrder Plan::emitSampledOrder() const {
  Region &region = op.getItem();
  if (op.getKeyless() || !canDeferChecks(region))
    return {.ascends = e.boolean(true), .spreads = e.boolean(false)};
  return segops::emitSampledOrder(e, numItems, numKeys, [&](Index number) {
    auto [item, isValid] = inlineWithDeferredChecks(e, region, number);
    return e.select(isValid, item.key, -1);
  });
}
