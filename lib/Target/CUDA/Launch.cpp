//===- Launch.cpp - Emitting kernels and their launches -------------------===//

#include "Launch.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::simt;

/// With a few times the blocks that fit, the last ones leave little idle.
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

void Thread::askForHalfOccupancy() const {
  launch->setAttr(kLeastBlocksAttrName,
                  id.e->getI32IntegerAttr(kHalfOccupancy / blockSize));
}

Index simt::emitNumMultiprocessors(Emitter &e) {
  return e.index(NumMultiprocessorsOp::create(e));
}

Index simt::emitResidentBlocks(Emitter &e, int64_t blockSize,
                               IndexOperand sharedBytes) {
  Value threads = e.index(blockSize);
  return e.index(ResidentBlocksOp::create(e, StringAttr(), threads,
                                          sharedBytes.get(e).value));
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
                      function_ref<void(Index)> body, Prologue prologue) {
  Index most = emitResidentBlocks(e) * kWaves;
  launch(e, name, count.ceilDiv(kBlockSize).min(most),
         [&](const Thread &thread) {
           if (prologue)
             prologue(thread);
           Index first = thread.getGlobalId();
           e.forRange(first, count, thread.getGridSize(), body);
         });
}

void simt::launchEachInStep(Emitter &e, StringRef name, Index count,
                            function_ref<void(Index, Bool)> body,
                            Prologue prologue) {
  launchEach(
      e, name, count.ceilDiv(kWarpSize) * kWarpSize,
      [&](Index number) { body(number.min(count - 1), number < count); },
      prologue);
}

void simt::keepLoopsRolled(gpu::LaunchOp launch) {
  // Kernels batch their loads themselves. Unrolling would cost them registers,
  // and each thread a division for the trip count of a strided loop.
  launch.walk([](LoopLikeOpInterface loop) {
    if (!loop.getStaticTripCount())
      setHint(loop, Loop::Rolled);
  });
}

LogicalResult simt::sinkConstants(gpu::LaunchOp launch) {
  return sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>();
  });
}
