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

void cpu::keepOneVectorWide(Emitter &e) {
  MLIRContext *context = e.getContext();
  auto interleave =
      LLVM::LoopInterleaveAttr::get(context, e.getI32IntegerAttr(1));
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/e.getBoolAttr(true), {}, {}, {}, {}, {}, {});
  getLast(e)->setAttr("loop_annotation",
                      LLVM::LoopAnnotationAttr::get(context, {}, {}, interleave,
                                                    unroll, {}, {}, {}, {}, {},
                                                    {}, {}, {}, {}, {}, {}));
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

void cpu::emitPrefetchAhead(Emitter &e, Value memref, Index row,
                            int64_t bytes) {
  auto type = cast<MemRefType>(memref.getType());
  int64_t rowBytes = getElementSize(type.getElementType());
  for (int64_t size : type.getShape().drop_front())
    rowBytes *= size > 0 && size <= kCacheLine ? size : kCacheLine + 1;
  if (rowBytes > kCacheLine)
    return;
  Values indices(type.getRank(), e.index(0));
  indices[0] = row + llvm::divideCeilSigned(bytes, rowBytes);
  emitPrefetch(e, memref, indices);
}

static void emitReadAhead(Emitter &e, BlockArgument number, Index i,
                          int64_t bytes) {
  SetVector<Value> arrays;
  Region &region = *number.getParentRegion();
  for (auto load : region.getOps<memref::LoadOp>())
    if (load.getMemRefType().getRank() <= 2 && !load.getIndices().empty() &&
        load.getIndices().front() == number &&
        !region.isAncestor(load.getMemRef().getParentRegion()))
      arrays.insert(load.getMemRef());
  for (Value array : arrays)
    cpu::emitPrefetchAhead(e, array, i, bytes);
}

void cpu::emitItemReadAhead(Emitter &e, Region &item, Index i, int64_t bytes) {
  emitReadAhead(e, item.getArgument(0), i, bytes);
}

void cpu::emitValueReadAhead(Emitter &e, Region &item, Region &value, Index i) {
  for (auto [scalar, argument] : llvm::drop_begin(
           llvm::zip_equal(getYielded(item), value.getArguments())))
    if (scalar == item.getArgument(0))
      emitReadAhead(e, argument, i, kReadAhead);
}
