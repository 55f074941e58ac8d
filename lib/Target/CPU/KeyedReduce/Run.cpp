//===- Run.cpp - Combining all the items of one key -----------------------===//

#include "Run.h"
#include "Thresholds.h"

#include "Builder/Types.h"
#include "Target/CPU/Vector/Polynomials.h"
#include "Target/CPU/Vector/Rows.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// Only rows that wait for memory gain by blocks. Those that lie in order are
/// best read as one stream, and those that take much arithmetic would pay again
/// for the columns where two blocks overlap.
static std::optional<Plan> planBlocks(const Plan &plan) {
  ArrayRef<Accumulator> perColumn = plan.get(Part::PerColumn);
  bool isStream =
      plan.op.getKeyless() && !plan.op.getOrder() &&
      llvm::none_of(plan.inputs, std::mem_fn(&ItemInput::isGathered));
  if (isStream || plan.row.size() != 1 || perColumn.size() != 1 ||
      hasPolynomials(plan.op.getValue().front()) ||
      hasPolynomials(plan.op.getCombine().front()))
    return std::nullopt;
  int64_t size = getElementSize(perColumn.front().type);
  int64_t columns = std::min(kStackRowBytes / size, kWidestUnrolledRow);
  if ((plan.width > columns).getConstant() == false)
    return std::nullopt;
  Plan block = plan;
  block.width = plan.e.index(columns);
  block.rowBytes = block.width * size;
  return block;
}

Run::Run(const Plan &plan)
    : plan(plan), scratch(plan.e), row(Table::allocateRow(scratch, plan)) {
  if (std::optional<Plan> narrowed = planBlocks(plan))
    block.emplace(scratch, std::move(*narrowed));
}

RowState Run::combine(Index begin, Index end,
                      function_ref<RowState(Index)> getItem) const {
  Emitter &e = plan.e;
  Index zero = e.index(0);
  auto fill = [&](const Table &table, function_ref<RowState(Index)> get) {
    table.clear(zero);
    e.forRange(begin, end, Loop::Rolled,
               [&](Index item) { table.add(zero, get(item)); });
    table.settle(zero);
  };
  auto fillWhole = [&] { fill(row, getItem); };
  if (!block) {
    fillWhole();
    return row.read(zero);
  }
  Index columns = block->plan.width;
  auto fillBlock = [&](Index number) {
    // The last block ends with the row, and so repeats some columns.
    Index first = (number * columns).min(plan.width - columns);
    fill(block->table, [&](Index item) {
      RowState whole = getItem(item);
      return RowState{whole.perRow, [=](const Column &column) {
                        return whole.getColumn(column + first);
                      }};
    });
    row.write(zero, first, block->table);
  };
  e.when(
      plan.width > columns,
      [&] {
        e.forRange(0, plan.width.ceilDiv(columns), Loop::Rolled, fillBlock);
      },
      fillWhole);
  return row.read(zero);
}
