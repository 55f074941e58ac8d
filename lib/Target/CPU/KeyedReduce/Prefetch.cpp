//===- Prefetch.cpp - Fetching rows before they are needed ----------------===//

#include "Prefetch.h"
#include "Thresholds.h"

#include "Target/CPU/Hints.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Index cpu::getPrefetchDistance(const Plan &plan) {
  Index bytes = plan.valueBytes.clamp(kCacheLine, kPrefetchedRowBytes);
  return bytes.e->index(kBytesInFlight) / bytes;
}

Index cpu::getPrefetchDistanceWithTable(const Plan &plan) {
  return getPrefetchDistance(plan).ceilDiv(2);
}

void cpu::emitValuePrefetch(const Plan &plan, ValueRange scalars) {
  for (const ItemInput &input : plan.inputs)
    emitRowPrefetch(plan.e, input, scalars);
}

/// Whether `input` has an element for each column, in a row that a scalar
/// picks.
static bool isWholeRow(const Plan &plan, const ItemInput &input) {
  size_t rank = 0;
  for (Subscript each : input.access)
    rank += each.isScalar() ? 0 : each.last - each.first;
  return rank == plan.row.size() && input.access.front().isScalar() &&
         !input.access.back().isScalar();
}

RowState cpu::getStateAndPrefetch(const Plan &plan, ValueRange scalars,
                                  ValueRange later) {
  Emitter &e = plan.e;
  bool isShort = (plan.valueBytes <= kMostBytesAtOnce).getConstant() == true;
  SmallVector<const ItemInput *> rows;
  for (const ItemInput &input : plan.inputs) {
    if (isShort || !isWholeRow(plan, input)) {
      emitRowPrefetch(e, input, later);
      continue;
    }
    rows.push_back(&input);
    // A row need not start where a line does.
    auto last = llvm::map_to_vector(plan.row, [](Index n) { return n - 1; });
    emitPrefetch(e, input.getArray(),
                 plan.getIndices(input, {plan.width - 1, last}, later));
  }
  RowState state = plan.getState(scalars);
  state.getColumn = [&plan, rows, later = Values(later),
                     getColumn = state.getColumn](const Column &column) {
    for (const ItemInput *input : rows)
      emitPrefetch(plan.e, input->getArray(),
                   plan.getIndices(*input, column, later));
    return getColumn(column);
  };
  return state;
}
