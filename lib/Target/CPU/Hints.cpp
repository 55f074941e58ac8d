//===- Hints.cpp - Steering LLVM and the caches ---------------------------===//

#include "Hints.h"
#include "Tasks.h"

#include "Dialect/Internal/Internal.h"
#include "Support/Loops.h"
#include "Support/Types.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;

static Operation *getLast(Emitter &e) {
  return &*std::prev(e.getInsertionPoint());
}

void cpu::keepRolled(Emitter &e) { segops::keepRolled(getLast(e)); }

void cpu::keepOneVectorWide(Emitter &e, int32_t lanes) {
  MLIRContext *context = e.getContext();
  auto vectorize =
      lanes ? LLVM::LoopVectorizeAttr::get(
                  context, {}, {}, {}, e.getI32IntegerAttr(lanes), {}, {}, {})
            : nullptr;
  auto interleave =
      LLVM::LoopInterleaveAttr::get(context, e.getI32IntegerAttr(1));
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/e.getBoolAttr(true), {}, {}, {}, {}, {}, {});
  getLast(e)->setAttr("loop_annotation",
                      LLVM::LoopAnnotationAttr::get(
                          context, {}, vectorize, interleave, unroll, {}, {},
                          {}, {}, {}, {}, {}, {}, {}, {}, {}));
}

Bool cpu::emitLikely(Bool condition) {
  if (condition.getConstant())
    return condition;
  Emitter &e = *condition.e;
  return {&e, LLVM::ExpectOp::create(e, condition, e.boolean(true))};
}

void cpu::emitPrefetch(Emitter &e, Value memref, ArrayRef<Value> indices) {
  memref::PrefetchOp::create(e, memref, indices, /*isWrite=*/false,
                             /*localityHint=*/3, /*isDataCache=*/true);
}

void cpu::forEachLineOfRow(Emitter &e, Index width, Type element,
                           function_ref<void(Index)> prefetch) {
  int64_t size = getElementSize(element);
  Index columns = width.min(kPrefetchedRowBytes / size);
  e.forRange(0, columns.ceilDiv(kCacheLine / size),
             [&](Index line) { prefetch(line * (kCacheLine / size)); });
  if (!width.getConstant())
    keepRolled(e);
  // A row need not start where a line does.
  if (width.getConstant() != 1)
    prefetch(columns - 1);
}

void cpu::emitRowPrefetch(Emitter &e, Value matrix, Index row) {
  forEachLineOfRow(e, e.dim(matrix, 1),
                   cast<MemRefType>(matrix.getType()).getElementType(),
                   [&](Index j) { emitPrefetch(e, matrix, {row, j}); });
}

void cpu::emitPrefetchAhead(Emitter &e, Value memref, Index row, int64_t bytes,
                            int64_t count) {
  auto type = cast<MemRefType>(memref.getType());
  int64_t rowBytes = getElementSize(type.getElementType());
  for (int64_t size : type.getShape().drop_front())
    rowBytes *= size > 0 && size <= kCacheLine ? size : kCacheLine + 1;
  if (rowBytes > kCacheLine)
    return;
  Values indices(type.getRank(), e.index(0));
  for (int64_t n = 0; n < count; n += kCacheLine / rowBytes) {
    indices[0] = row + (n + llvm::divideCeilSigned(bytes, rowBytes));
    emitPrefetch(e, memref, indices);
  }
}

/// Adds the arrays whose rows the region of `number` reads by that number.
static void findArrays(BlockArgument number, SetVector<Value> &arrays) {
  Region &region = *number.getParentRegion();
  for (auto load : region.getOps<memref::LoadOp>())
    if (load.getMemRefType().getRank() <= 2 && !load.getIndices().empty() &&
        load.getIndices().front() == number &&
        !region.isAncestor(load.getMemRef().getParentRegion()))
      arrays.insert(load.getMemRef());
}

void cpu::emitItemReadAhead(Emitter &e, Region &item, Index i) {
  SetVector<Value> arrays;
  findArrays(item.getArgument(0), arrays);
  for (Value array : arrays)
    emitPrefetchAhead(e, array, i, kReadAhead);
}

void cpu::emitReadAhead(Emitter &e, Region &item, ArrayRef<Region *> values,
                        Index i, int64_t count) {
  SetVector<Value> arrays;
  findArrays(item.getArgument(0), arrays);
  for (Region *value : values)
    for (auto [scalar, argument] : llvm::drop_begin(
             llvm::zip_equal(getYielded(item), value->getArguments())))
      if (scalar == item.getArgument(0))
        findArrays(argument, arrays);
  for (Value array : arrays)
    emitPrefetchAhead(e, array, i, kReadAhead, count);
}
