//===- Hints.cpp - Steering LLVM and the caches ---------------------------===//

#include "Hints.h"
#include "Tasks.h"

#include "segops/Codegen/Loops.h"
#include "segops/Codegen/Types.h"
#include "segops/Dialect/IR/Segops.h"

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

static void emitReadAhead(Emitter &e, BlockArgument number, Index i) {
  SetVector<Value> arrays;
  Region &region = *number.getParentRegion();
  for (auto load : region.getOps<memref::LoadOp>())
    if (load.getMemRefType().getRank() <= 2 && !load.getIndices().empty() &&
        load.getIndices().front() == number &&
        !region.isAncestor(load.getMemRef().getParentRegion()))
      arrays.insert(load.getMemRef());
  for (Value array : arrays)
    cpu::emitPrefetchAhead(e, array, i, cpu::kReadAhead);
}

void cpu::emitItemReadAhead(Emitter &e, Region &item, Index i) {
  emitReadAhead(e, item.getArgument(0), i);
}

void cpu::emitValueReadAhead(Emitter &e, Region &item, Region &value, Index i) {
  for (auto [scalar, argument] : llvm::drop_begin(
           llvm::zip_equal(getYielded(item), value.getArguments())))
    if (scalar == item.getArgument(0))
      emitReadAhead(e, argument, i);
}

/// A type to which both matrices can be cast.
static MemRefType getCommonType(MemRefType lhs, MemRefType rhs) {
  auto meet = [](int64_t a, int64_t b) {
    return a == b ? a : ShapedType::kDynamic;
  };
  SmallVector<int64_t> shape = {ShapedType::kDynamic,
                                meet(lhs.getDimSize(1), rhs.getDimSize(1))};
  if (lhs.getLayout().isIdentity() && rhs.getLayout().isIdentity())
    return MemRefType::get(shape, lhs.getElementType());
  auto [lhsStrides, lhsOffset] = lhs.getStridesAndOffset();
  auto [rhsStrides, rhsOffset] = rhs.getStridesAndOffset();
  return MemRefType::get(
      shape, lhs.getElementType(),
      StridedLayoutAttr::get(lhs.getContext(), meet(lhsOffset, rhsOffset),
                             {meet(lhsStrides[0], rhsStrides[0]),
                              meet(lhsStrides[1], rhsStrides[1])}));
}

Value cpu::selectMemRef(Bool condition, Value lhs, Value rhs) {
  if (!lhs)
    return nullptr;
  Emitter &e = *condition.e;
  auto type = cast<MemRefType>(lhs.getType());
  type = type.getRank() == 2
             ? getCommonType(type, cast<MemRefType>(rhs.getType()))
             : MemRefType::get({ShapedType::kDynamic}, type.getElementType());
  lhs = e.createOrFold<memref::CastOp>(type, lhs);
  rhs = e.createOrFold<memref::CastOp>(type, rhs);
  return arith::SelectOp::create(e, condition, lhs, rhs);
}
