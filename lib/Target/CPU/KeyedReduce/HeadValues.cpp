//===- HeadValues.cpp - What an item computes for each head ---------------===//

#include "HeadValues.h"

#include "Target/CPU/Parallel/Tasks.h"
#include "Target/CPU/Vector/Rows.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

static bool variesAlong(const ItemReader &reader, Value value, int64_t dim) {
  return dependsOn(value, reader.structured.getValue().getArgument(dim)) ||
         llvm::any_of(reader.inputs, [&](const ItemInput &input) {
           return input.variesAlong(dim) && dependsOn(value, input.element);
         });
}

static bool isCostly(Operation *op) {
  return isa<math::MathDialect>(op->getDialect()) || isa<arith::DivFOp>(op);
}

HeadValues::HeadValues(const ItemReader &reader)
    : reader(reader), shape(ArrayRef(reader.row).drop_back()) {
  for (Index size : shape)
    numHeads *= size.getConstant().value_or(0);
  if (numHeads < 2 || numHeads > kWidestUnrolledRow)
    return;
  Region &region = reader.structured.getValue();
  int64_t last = std::ssize(shape);
  auto isOfColumns = [&](Operation *user) {
    user = region.findAncestorOpInRegion(*user);
    return user->getNumResults() == 0 ||
           variesAlong(reader, user->getResult(0), last);
  };
  for (Operation &op : region.front())
    for (Value value : op.getResults())
      if (isa<FloatType>(value.getType()) &&
          !variesAlong(reader, value, last) &&
          variesAlong(reader, value, last - 1) &&
          llvm::any_of(value.getUsers(), isOfColumns) &&
          llvm::any_of(getNeededOps(region, value), isCostly))
        values.push_back(value);
}

Values HeadValues::emit(ValueRange scalars) const {
  if (values.empty())
    return {};
  Emitter &e = reader.e;
  Values buffers = llvm::map_to_vector(values, [&](Value value) {
    return allocateOnStack(e, value.getType(), numHeads);
  });
  forEachColumn(e, shape, [&](const Column &head) {
    Column first(head * reader.row.back(), head.indices);
    first.indices.push_back(e.index(0));
    for (auto [element, buffer] :
         llvm::zip_equal(reader.emitValues(first, scalars, values), buffers))
      e.store(element, buffer, {head});
  });
  return buffers;
}

IRMapping HeadValues::load(ValueRange buffers, const Column &column) const {
  IRMapping known;
  for (auto [value, buffer] : llvm::zip_equal(values, buffers)) {
    Index head = emitLinearIndex(
        reader.e, ArrayRef(column.getIndices(reader.row)).drop_back(), shape);
    known.map(value, reader.e.load(buffer, {head}));
  }
  return known;
}
