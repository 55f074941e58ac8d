//===- Table.cpp - Accumulators in memory ---------------------------------===//

#include "KeyedReduce.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Table Table::allocate(Emitter &e, const Plan &plan, Index rows) {
  Value values = e.allocate(plan.combiner.type,
                            {rows, plan.width + (plan.hasCountColumn ? 1 : 0)});
  Value counts;
  if (plan.op.needsCounts() && !plan.hasCountColumn)
    counts = e.allocate(e.getIndexType(), rows);
  return {plan, values, counts, e.index(0)};
}

Table Table::select(Bool condition, const Table &lhs, const Table &rhs) {
  return {lhs.plan, selectMemRef(condition, lhs.values, rhs.values),
          selectMemRef(condition, lhs.counts, rhs.counts),
          condition.e->select(condition, lhs.base, rhs.base)};
}

Value Table::load(Index row, Index column) const {
  return base.e->load(values, {base + row, column});
}

/// A count in a column has the bits of an integer as wide as the values.
static Type getCountType(const Plan &plan) {
  return plan.width.e->getIntegerType(
      plan.combiner.type.getIntOrFloatBitWidth());
}

Index Table::loadCount(Index row) const {
  Emitter &e = *base.e;
  if (plan.hasCountColumn)
    return e.index(e.createOrFold<arith::BitcastOp>(getCountType(plan),
                                                    load(row, plan.width)));
  return counts ? e.loadIndex(counts, {base + row}) : e.index(0);
}

void Table::storeCount(Index row, Index count) const {
  Emitter &e = *base.e;
  if (plan.hasCountColumn)
    e.store(e.createOrFold<arith::BitcastOp>(
                plan.combiner.type, e.integer(getCountType(plan), count)),
            values, {base + row, plan.width});
  if (counts)
    e.store(count, counts, {base + row});
}

void Table::store(Index row, Index count, RowFn value) const {
  Emitter &e = *base.e;
  forEachColumn(e, plan.width,
                [&](Index j) { e.store(value(j), values, {base + row, j}); });
  storeCount(row, count);
}

void Table::combine(Index row, RowFn value) const {
  Emitter &e = *base.e;
  forEachColumn(e, plan.width, [&](Index j) {
    Value element = value(j);
    e.store(plan.combiner.emitCombine(e, load(row, j), element), values,
            {base + row, j});
  });
}

void Table::add(Index row, RowFn value) const {
  combine(row, value);
  storeCount(row, loadCount(row) + 1);
}
