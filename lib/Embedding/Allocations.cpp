//===- Allocations.cpp - Memory that may be missing, or the host's --------===//

#include "Steps.h"

#include "Builder/Types.h"
#include "Target/CPU/Machine.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::host;

static MemRefType getAllocatedType(Operation *allocation) {
  return cast<MemRefType>(allocation->getResult(0).getType());
}

/// An allocation that waits for nothing takes its sizes first.
static SmallVector<Index> getSizes(Emitter &e, Operation *allocation) {
  auto dynamic = allocation->operand_begin();
  return llvm::map_to_vector(
      getAllocatedType(allocation).getShape(), [&](int64_t size) {
        return ShapedType::isDynamic(size) ? e.index(*dynamic++)
                                           : e.index(size);
      });
}

static Index emitBytes(Emitter &e, memref::AllocOp op) {
  return e.product(getSizes(e, op)) *
         getElementSize(op.getType().getElementType());
}

void host::checkAllocation(Operation *op) {
  Emitter e(op);
  SmallVector<Index> sizes = getSizes(e, op);
  Bool fits = e.boolean(true), isEmpty = e.boolean(false);
  Index bytes = e.index(getElementSize(getAllocatedType(op).getElementType()));
  for (Index size : sizes) {
    fits = size.canMultiply(bytes) & fits;
    isEmpty = (size == 0) | isEmpty;
    bytes = size * bytes;
  }
  e.check(fits | isEmpty, "cannot allocate 2^63 bytes or more", {});
  e.setInsertionPointAfter(op);
  Index address = e.index(
      memref::ExtractAlignedPointerAsIndexOp::create(e, op->getResult(0)));
  e.check((address != 0) | isEmpty, "cannot allocate {0} bytes", bytes);
}

/// A dense memref at the first cache line of `block`, or at null if that is.
static Value emitView(Emitter &e, const LLVMTypeConverter &converter,
                      memref::AllocOp op, Value block) {
  Location loc = e.getLoc();
  Type i64 = e.getI64Type();
  Index address = e.index(LLVM::PtrToIntOp::create(e, i64, block));
  Index padding = (e.index(0) - address) & (cpu::kCacheLine - 1);
  auto view =
      MemRefDescriptor::poison(e, loc, converter.convertType(op.getType()));
  view.setAllocatedPtr(e, loc, block);
  view.setAlignedPtr(e, loc,
                     LLVM::GEPOp::create(e, block.getType(), e.getI8Type(),
                                         block, e.integer(i64, padding)));
  view.setConstantOffset(e, loc, 0);
  SmallVector<Index> sizes = getSizes(e, op);
  Index stride = e.index(1);
  for (size_t dim : llvm::reverse(llvm::seq(sizes.size()))) {
    view.setSize(e, loc, dim, e.integer(i64, sizes[dim]));
    view.setStride(e, loc, dim, e.integer(i64, stride));
    stride = stride * sizes[dim];
  }
  return UnrealizedConversionCastOp::create(e, op.getType(), Value(view))
      .getResult(0);
}

void host::useAllocator(func::FuncOp kernel, Imports &imports,
                        StringRef allocate, StringRef deallocate) {
  LLVMTypeConverter converter(kernel.getContext());
  kernel.walk([&](memref::AllocOp op) {
    Emitter e(op);
    Index bytes = emitBytes(e, op) + cpu::kCacheLine;
    Value block = imports.call(e, allocate, e.integer(e.getI64Type(), bytes));
    IRRewriter(e).replaceOp(op, emitView(e, converter, op, block));
  });
  kernel.walk([&](memref::DeallocOp op) {
    Emitter e(op);
    Value buffer = op.getMemref();
    MemRefDescriptor view(
        UnrealizedConversionCastOp::create(
            e, converter.convertType(buffer.getType()), buffer)
            .getResult(0));
    Value block = view.allocatedPtr(e, e.getLoc());
    e.when(e.index(LLVM::PtrToIntOp::create(e, e.getI64Type(), block)) != 0,
           [&] { imports.call(e, deallocate, block); });
    op.erase();
  });
}
