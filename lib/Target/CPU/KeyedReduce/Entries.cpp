//===- Entries.cpp - What a sort keeps of each item -----------------------===//

#include "Entries.h"
#include "Prefetch.h"

#include "Builder/Types.h"
#include "Target/CPU/Hints.h"
#include "Target/CPU/Parallel/Tasks.h"
#include "Target/CPU/Vector/Blocks.h"
#include "Target/CPU/Vector/Polynomials.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Entries::Entries(const Plan &plan, const Buckets &buckets, Payload payload,
                 Index count)
    : plan(plan), e(plan.e), scratch(e), payload(payload),
      shift(buckets.shift) {
  if (payload == Payload::Scalars) {
    if (plan.position)
      packed = plan.position->scalar;
    for (auto [number, scalar] :
         llvm::enumerate(plan.structured.getScalarArguments())) {
      bool isStored = plan.structured.usesScalar(number) && number != packed;
      fields.push_back({.type = isStored ? scalar.getType() : Type()});
    }
  } else {
    assert(plan.isCheapToMove && "only a narrow row is moved");
    for (const Accumulator &each : plan.accumulators)
      fields.push_back(
          {.type = plan.isConstant(each) ? Type() : each.type,
           .length = each.isPerRow ? 1 : plan.width.getConstant().value_or(0)});
  }
  head.type = packed ? e.getI64Type() : e.getI32Type();
  allocate(count);
}

/// Lays the fields out by falling size, which aligns each without gaps.
void Entries::allocate(Index count) {
  auto getSize = [](const Field *field) -> int64_t {
    return llvm::bit_ceil<uint32_t>(getElementSize(field->type));
  };
  SmallVector<Field *> stored = {&head};
  for (Field &field : fields) {
    auto isNoSmaller = [&](const Field *other) {
      return getSize(other) >= getSize(&field);
    };
    if (field.type)
      stored.insert(llvm::partition_point(stored, isNoSmaller), &field);
  }
  for (Field *field : stored) {
    field->column = recordBytes / getSize(field);
    recordBytes += field->length * getSize(field);
  }
  int64_t alignment = getSize(stored.front());
  recordBytes = llvm::divideCeilSigned(recordBytes, alignment) * alignment;

  bytes = scratch.allocate(e.getI8Type(), count * recordBytes);
  for (Field *field : stored) {
    auto type = MemRefType::get(
        {ShapedType::kDynamic, recordBytes / getSize(field)}, field->type);
    field->view =
        memref::ViewOp::create(e, type, bytes, e.index(0), count.value);
  }
}

Value Entries::load(const Field &field, Index entry,
                    IndexOperand column) const {
  return e.load(field.view, {entry, column.get(e) + field.column});
}

void Entries::store(Value element, const Field &field, Index entry,
                    IndexOperand column) const {
  e.store(element, field.view, {entry, column.get(e) + field.column});
}

void Entries::store(Index entry, Index row, ValueRange itemScalars) const {
  auto storeEach = [&](ValueRange values, IndexOperand column) {
    for (auto [value, field] : llvm::zip_equal(values, fields))
      if (value && field.type)
        store(value, field, entry, column);
  };
  Index word = packed ? (e.index(itemScalars[*packed]) << shift) + row : row;
  store(e.integer(head.type, word), head, entry);
  if (payload == Payload::Scalars)
    return storeEach(itemScalars, 0);
  RowState state = plan.getState(itemScalars);
  storeEach(state.perRow, 0);
  plan.forEachColumn(state.shape, [&](const Column &column) {
    storeEach(state.getColumn(column), column);
  });
}

Index Entries::loadRow(Index entry) const {
  Index word = e.index(load(head, entry));
  return packed ? word & ((e.index(1) << shift) - 1) : word;
}

Values Entries::loadScalars(Index entry) const {
  assert(payload == Payload::Scalars && "these entries hold values");
  Values scalars = llvm::map_to_vector(fields, [&](const Field &field) {
    return field.type ? load(field, entry) : Value();
  });
  if (packed)
    scalars[*packed] = e.index(load(head, entry)) >> shift;
  return scalars;
}

Values Entries::loadPart(Part part, Index entry, Index column) const {
  Region &value = plan.op.getValue();
  Values state(fields.size()), noArguments(value.getNumArguments());
  for (const Accumulator &each : plan.get(part)) {
    const Field &field = fields[each.number];
    Value yielded = getYielded(value)[each.number];
    state[each.number] = field.type
                             ? load(field, entry, column)
                             : inlineSlice(e, value, noArguments, yielded)[0];
  }
  return state;
}

RowState Entries::loadState(Index entry) const {
  if (payload == Payload::Scalars)
    return plan.getState(loadScalars(entry));
  return {.perRow = loadPart(Part::PerRow, entry, e.index(0)),
          .getColumn = [this, entry](Index column) {
            return loadPart(Part::PerColumn, entry, column);
          }};
}

void Entries::prefetch(Index entry, int64_t bytesAhead) const {
  for (int64_t line = 0; line < recordBytes; line += kCacheLine)
    emitPrefetch(e, bytes, {entry * recordBytes + (bytesAhead + line)});
}

void Entries::prefetchValue(Index entry) const {
  if (payload == Payload::Scalars)
    emitValuePrefetch(plan, loadScalars(entry));
}

void Entries::addTo(const Table &table, const Task &task) const {
  Index distance = getPrefetchDistanceWithTable(plan);
  auto add = [&](Index entry) {
    prefetch(entry, kReadAhead);
    Index later = (entry + distance).min(task.end - 1);
    prefetchValue(later);
    // Fresh rows have just been cleared, so they are in cache.
    if (!plan.op.getFresh())
      table.prefetch(loadRow(later));
    Index row = loadRow(entry);
    table.add(row, loadState(entry));
  };
  if (!plan.hasScalarPolynomials)
    return e.forRange(task.begin, task.end, Loop::Rolled, add);
  e.forRange(task.begin, task.end, {kBlockLength, Loop::Rolled},
             [&](Index first) {
               forEachInOrder(e, (task.end - first).min(kBlockLength),
                              [&](Index n) { add(first + n); });
             });
}
