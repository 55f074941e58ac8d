//===- Rows.cpp - Loops over the elements of rows -------------------------===//

#include "Rows.h"

#include "Dialect/Internal/Internal.h"

using namespace mlir;
using namespace mlir::segops;

void cpu::forEachHead(Emitter &e, ArrayRef<Index> shape, Index length,
                      function_ref<void(ArrayRef<Index>)> body) {
  if (shape.empty())
    return body({});
  Index width = e.product(shape) * length, count = shape.front();
  auto emitHead = [&](Index head) {
    forEachHead(e, shape.drop_front(), length, [&](ArrayRef<Index> inner) {
      SmallVector<Index> indices = {head};
      llvm::append_range(indices, inner);
      body(indices);
    });
  };
  int64_t columns = width.getConstant().value_or(0);
  if (columns <= 0 || columns > kWidestUnrolledRow)
    return e.forRange(0, count, Loop::Rolled, emitHead);
  for (int64_t head : llvm::seq(*count.getConstant()))
    emitHead(e.index(head));
}

void cpu::forEachColumn(Emitter &e, ArrayRef<Index> shape,
                        function_ref<void(const Column &)> body) {
  forEachHead(e, shape.drop_back(), shape.back(), [&](ArrayRef<Index> head) {
    auto visit = [&](Index j) {
      SmallVector<Index> indices(head);
      indices.push_back(j);
      body({emitLinearIndex(e, indices, shape), indices});
    };
    if (shape.back().getConstant() == 1)
      visit(e.index(0));
    else
      e.forRange(0, shape.back(), Loop::AlongRow, visit);
  });
}

void cpu::forEachRow(Emitter &e, Index width, IndexOperand begin,
                     IndexOperand end, function_ref<void(Index)> body) {
  e.forRange(begin, end,
             width.getConstant() == 1 ? Loop::OneVectorWide : Loop::Rolled,
             body);
}
