//===- Launch.cpp - Emitting kernels and their launches -------------------===//

#include "Launch.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// With a few times the threads that fit, the last blocks leave little idle.
static constexpr int64_t kWaves = 4;

static MemRefType getSharedType(ArrayRef<int64_t> shape, Type element) {
  return MemRefType::get(
      shape, element, MemRefLayoutAttrInterface(),
      gpu::AddressSpaceAttr::get(element.getContext(),
                                 gpu::AddressSpace::Workgroup));
}

Value Thread::share(Type element, ArrayRef<int64_t> shape) const {
  gpu::LaunchOp op = launch;
  return op.addWorkgroupAttribution(getSharedType(shape, element), op.getLoc());
}

Value Thread::share(Type element, ArrayRef<Index> sizes, Index offset) const {
  Emitter &e = *id.e;
  Value bytes = gpu::DynamicSharedMemoryOp::create(
      e, getSharedType(ShapedType::kDynamic, e.getI8Type()));
  auto [shape, dynamicSizes] = splitSizes(sizes);
  return memref::ViewOp::create(e, getSharedType(shape, element), bytes,
                                offset.value, dynamicSizes);
}

Index simt::emitNumMultiprocessors(Emitter &e) {
  return e.index(NumMultiprocessorsOp::create(e));
}

void simt::launch(Emitter &e, StringRef name, Index numBlocks,
                  function_ref<void(const Thread &)> body, int64_t blockSize,
                  IndexOperand sharedBytes) {
  Value one = e.index(1);
  Value threads = e.index(blockSize);
  Value bytes = e.integer(e.getI32Type(), sharedBytes.get(e));
  auto op = gpu::LaunchOp::create(e, numBlocks.value, one, one, threads, one,
                                  one, bytes);
  op.setFunction(name);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(&op.getBody().front());
  body({op, e.index(op.getBlockIds().x), e.index(op.getGridSize().x),
        e.index(op.getThreadIds().x), blockSize});
  gpu::TerminatorOp::create(e);
}

void simt::launchEach(Emitter &e, StringRef name, Index count,
                      function_ref<void(Index)> body) {
  Index threads = count.min(emitResidentThreads(e) * kWaves);
  launch(e, name, threads.ceilDiv(kBlockSize), [&](const Thread &thread) {
    Index first = thread.getGlobalId();
    e.forRange(first, count, thread.getGridSize(), body);
  });
}

Bool simt::emitIsAligned(Emitter &e, Value memref, int64_t length) {
  auto [strides, offset] =
      cast<MemRefType>(memref.getType()).getStridesAndOffset();
  auto layout = memref::ExtractStridedMetadataOp::create(e, memref);
  auto get = [&](int64_t number, Value value) {
    return ShapedType::isDynamic(number) ? e.index(value) : e.index(number);
  };
  Bool aligned = get(offset, layout.getOffset()) % length == 0;
  for (auto [dim, stride] : llvm::enumerate(strides)) {
    Index found = get(stride, layout.getStrides()[dim]);
    aligned = aligned &
              (dim + 1 == strides.size() ? found == 1 : found % length == 0);
  }
  return aligned;
}
