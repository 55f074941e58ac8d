//===- Table.cpp - Rows of accumulators in memory -------------------------===//

#include "Table.h"
#include "Prefetch.h"
#include "Thresholds.h"

#include "Builder/LoopState.h"
#include "Builder/Numbers.h"
#include "Builder/Types.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Vector/Rows.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Index cpu::skew(Index key) { return key + (key >> kSkewShift); }

void cpu::forEachSkewedBlock(Index numKeys,
                             function_ref<void(Index, Index)> body) {
  constexpr int64_t kBlock = int64_t{1} << kSkewShift;
  Emitter &e = *numKeys.e;
  e.forRange(0, numKeys, {kBlock, Loop::Rolled}, [&](Index firstKey) {
    body(firstKey, (numKeys - firstKey).min(kBlock));
  });
}

Table::Table(const Plan &plan, const Layout &layout)
    : plan(plan), e(plan.e), layout(layout), states(plan.accumulators.size()),
      carried(plan.accumulators.size()) {}

void Table::createArrays(function_ref<Array(Type, Index, bool)> create) {
  Index one = e.index(1);
  Index width = layout.hasCounterColumn ? plan.width + 1 : plan.width;
  for (const Accumulator &each : plan.accumulators) {
    if (!each.isCount)
      states[each.number] =
          create(layout.getType(each), each.isPerRow ? one : width, false);
    if (layout.carries && each.mayDrift() && !each.isPerRow)
      carried[each.number] = create(each.getWideType(), plan.width, true);
  }
  if (layout.counterType && !layout.hasCounterColumn)
    counter = create(layout.counterType, one, false);
}

SmallVector<Table::Array *> Table::getArrays() {
  SmallVector<Array *> arrays;
  for (Array &array :
       llvm::concat<Array>(states, carried, MutableArrayRef(counter)))
    if (array.memref)
      arrays.push_back(&array);
  return arrays;
}

Table Table::allocate(Scratch &scratch, const Plan &plan, const Layout &layout,
                      Index numRows) {
  Emitter &e = plan.e;
  Table table(plan, layout);
  table.createArrays([&](Type type, Index width, bool) {
    return Array{scratch.allocate(type, {numRows, width}), e.index(0), numRows};
  });
  return table;
}

Table Table::allocate(Scratch &scratch, const Plan &plan, const Layout &layout,
                      Index numRows, Index numTables) {
  Emitter &e = plan.e;
  Table tables(plan, layout);
  tables.createArrays([&](Type type, Index width, bool) {
    Index padded =
        numRows + e.index(kPaddingBytes).ceilDiv(width * getElementSize(type));
    return Array{scratch.allocate(type, {numTables * padded, width}),
                 e.index(0), padded};
  });
  return tables;
}

Table Table::allocateRow(Scratch &scratch, const Plan &plan) {
  Emitter &e = plan.e;
  Layout layout = plan.layout;
  layout.hasCounterColumn = false;
  if (layout.counterType)
    layout.counterType = e.getI64Type();
  Table table(plan, layout);
  table.isOnStack = (plan.rowBytes <= kStackRowBytes + 8).getConstant() == true;
  // Carried sums are seldom touched, and must not compete for registers.
  table.createArrays([&](Type type, Index width, bool isCarried) {
    bool fits = !isCarried && (table.isOnStack || width.getConstant() == 1);
    return Array{
        fits ? allocateOnStack(e, type, {1, width.getConstant().value_or(0)})
             : scratch.allocate(type, {e.index(1), width}),
        e.index(0), e.index(1)};
  });
  return table;
}

Table Table::getDest(const Plan &plan, Index firstKey) {
  assert(!plan.op.getFresh() && !plan.isStaged &&
         "only a plain update accumulates in its destination");
  Table table(plan, Layout());
  table.states.front() = {plan.op.getDest(), firstKey, plan.numKeys};
  return table;
}

Table Table::getSkewed() const {
  Table table = *this;
  table.isSkewed = true;
  return table;
}

Table Table::operator[](Index number) const {
  Table table = *this;
  for (Array *array : table.getArrays())
    array->firstRow = number * array->rowsPerTable;
  return table;
}

void Table::prefetch(Index row) const {
  row = isSkewed ? skew(row) : row;
  for (const Array &array :
       llvm::concat<const Array>(states, ArrayRef(counter))) {
    // A scalar and the counter beside it never straddle two cache lines.
    if (array.memref && plan.width.getConstant() == 1)
      emitPrefetch(e, array.memref, {array.firstRow + row, e.index(0)});
    else if (array.memref)
      emitRowPrefetch(e, array.memref, {array.firstRow + row});
  }
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

Value Table::load(const Array &array, Index row, IndexOperand column) const {
  return e.load(array.memref, {array.firstRow + row, column.get(e)});
}

void Table::store(Value element, const Array &array, Index row,
                  IndexOperand column) const {
  Type type = cast<MemRefType>(array.memref.getType()).getElementType();
  e.store(emitConverted(e, element, type), array.memref,
          {array.firstRow + row, column.get(e)});
}

Index Table::loadCounter(Index row) const {
  if (!layout.hasCounterColumn)
    return e.unsignedIndex(load(counter, row, 0));
  return e.unsignedIndex(e.createOrFold<arith::BitcastOp>(
      layout.counterType, load(states.front(), row, plan.width)));
}

void Table::storeCounter(Index count, Index row) const {
  Value bits = e.integer(layout.counterType, count);
  if (!layout.hasCounterColumn)
    return store(bits, counter, row, 0);
  store(e.createOrFold<arith::BitcastOp>(plan.accumulators.front().type, bits),
        states.front(), row, plan.width);
}

Values Table::load(Part part, Index row, IndexOperand column) const {
  Values state(plan.accumulators.size());
  for (const Accumulator &each : plan.get(part))
    state[each.number] = each.isCount ? e.integer(each.type, loadCounter(row))
                                      : load(states[each.number], row, column);
  return state;
}

void Table::store(Part part, ArrayRef<Value> state, Index row,
                  IndexOperand column) const {
  for (const Accumulator &each : plan.get(part)) {
    if (each.isCount)
      storeCounter(e.index(state[each.number]), row);
    else
      store(state[each.number], states[each.number], row, column);
  }
}

/// The op's own `combine`, except that sums which are stored wide add as such.
Values Table::combine(Part part, Values earlier, Values later) const {
  auto narrow = [&](Values state) {
    for (const Accumulator &each : plan.accumulators)
      if (Value &value = state[each.number])
        value = emitConverted(e, value, each.type);
    return state;
  };
  Values narrowEarlier = narrow(earlier);
  Values both = plan.emitCombine(part, narrowEarlier, narrow(later));
  for (const Accumulator &each : plan.get(part))
    if (Type wide = layout.getType(each); wide != each.type)
      both[each.number] = Combiner{Combiner::Add, wide}.emitCombine(
          e, earlier[each.number], emitConverted(e, later[each.number], wide));
  return both;
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

RowState Table::read(Index row) const {
  return {.perRow = load(Part::PerRow, row, 0),
          .getColumn = [*this, row](Index column) {
            return load(Part::PerColumn, row, column);
          }};
}

void Table::write(Index row, const RowState &state) const {
  plan.forEachColumn(state.shape, [&](const Column &column) {
    store(Part::PerColumn, state.getColumn(column), row, column);
  });
  store(Part::PerRow, state.perRow, row, 0);
}

void Table::write(Index row, Index firstColumn, const Table &block) const {
  RowState state = block.read(e.index(0));
  block.plan.forEachColumn({}, [&](const Column &column) {
    store(Part::PerColumn, state.getColumn(column), row, column + firstColumn);
  });
  store(Part::PerRow, state.perRow, row, 0);
}

void Table::clear(Index row) const {
  Values initial = plan.op.getInitialState();
  write(row, {initial, [&](Index) { return initial; }});
  if (layout.carries && !plan.hasCount)
    storeCounter(e.index(0), row);
}

void Table::clear(IndexOperand begin, IndexOperand end) const {
  forEachRow(e, plan.width, begin, end, [&](Index row) { clear(row); });
}

void Table::merge(Index row, const RowState &later) const {
  Values perRow = load(Part::PerRow, row, 0);
  plan.forEachColumn(later.shape, [&](const Column &column) {
    Values added = mergeParts(later.getColumn(column), later.perRow);
    Values earlier = mergeParts(load(Part::PerColumn, row, column), perRow);
    store(Part::PerColumn, combine(Part::PerColumn, earlier, added), row,
          column);
  });
  store(Part::PerRow, combine(Part::PerRow, perRow, later.perRow), row, 0);
}

//===----------------------------------------------------------------------===//
// Carrying
//===----------------------------------------------------------------------===//

/// This is cold code, and stays small. But a row in registers can only be
/// reached at constant columns.
void Table::forEachCarriedSum(
    function_ref<void(const Accumulator &, Index)> body) const {
  auto visitColumn = [&](Index column) {
    for (const Accumulator &each : plan.accumulators)
      if (carried[each.number].memref)
        body(each, column);
  };
  if (isOnStack)
    return plan.forEachColumn({}, visitColumn);
  e.forRange(0, plan.width, Loop::Rolled, visitColumn);
}

/// x86 has no select of single floats on two conditions, so LLVM would branch
/// on which of them is greater. This branches on NaN instead, which is
/// predictable.
static Value emitScalarExtremum(Emitter &e, const Combiner &combiner,
                                Value earlier, Value later) {
  using Predicate = arith::CmpFPredicate;
  Predicate stays = combiner.isMax() ? Predicate::OGT : Predicate::OLT;
  return choose(
      emitLikely(emitCompare(e, Predicate::ORD, earlier, later)),
      [&]() -> Value {
        return emitSelect(emitCompare(e, stays, earlier, later), earlier,
                          later);
      },
      [&] { return combiner.emitCombine(e, earlier, later); });
}

void Table::mergeItem(Index row, const RowState &item) const {
  ArrayRef<Accumulator> perColumn = plan.get(Part::PerColumn);
  std::optional<Combiner> combiner =
      perColumn.size() == 1 ? perColumn.front().combiner : std::nullopt;
  if (plan.width.getConstant() != 1 || !combiner || !combiner->keepsNaN())
    return merge(row, item);
  Index column = e.index(0);
  Value both =
      emitScalarExtremum(e, *combiner, load(states.front(), row, column),
                         item.getColumn(column).front());
  store(both, states.front(), row, column);
  Values perRow = load(Part::PerRow, row, 0);
  store(Part::PerRow, combine(Part::PerRow, perRow, item.perRow), row, 0);
}

/// The carried sums are first written when a row needs them. So most of their
/// pages are never touched.
void Table::add(Index row, const RowState &item) const {
  row = isSkewed ? skew(row) : row;
  Index count = layout.carries ? loadCounter(row) + 1 : Index();
  mergeItem(row, item);
  if (!layout.carries)
    return;
  if (!plan.hasCount)
    storeCounter(count, row);
  e.when(!emitLikely((count & (kMostNarrowTerms - 1)) != 0), [&] {
    if (hasCarried)
      e.store(e.index(1), hasCarried, {});
    forEachCarriedSum([&](const Accumulator &each, Index column) {
      Type wide = each.getWideType();
      Value sum =
          emitConverted(e, load(states[each.number], row, column), wide);
      Value total = Combiner{Combiner::Add, wide}.emitCombine(
          e, load(carried[each.number], row, column), sum);
      store(emitSelect(count == kMostNarrowTerms, sum, total),
            carried[each.number], row, column);
      store(each.initial, states[each.number], row, column);
    });
  });
}

void Table::settle(Index row) const {
  if (!layout.carries)
    return;
  e.when(!emitLikely(loadCounter(row) < kMostNarrowTerms), [&] {
    forEachCarriedSum([&](const Accumulator &each, Index column) {
      Type wide = each.getWideType();
      Value sum =
          emitConverted(e, load(states[each.number], row, column), wide);
      store(Combiner{Combiner::Add, wide}.emitCombine(
                e, load(carried[each.number], row, column), sum),
            states[each.number], row, column);
    });
  });
}

void Table::fill(Index numRows,
                 function_ref<void(const Table &)> addItems) const {
  clear(0, numRows);
  if (!layout.carries)
    return addItems(*this);
  Table table = *this;
  table.hasCarried = allocateOnStack(e, e.getIndexType(), {});
  e.store(e.index(0), table.hasCarried, {});
  addItems(table);
  e.when(e.loadIndex(table.hasCarried, {}) != 0, [&] {
    e.forRange(0, numRows, Loop::Rolled, [&](Index row) { settle(row); });
  });
}
