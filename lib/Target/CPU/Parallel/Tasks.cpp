//===- Tasks.cpp - Cutting loops into tasks for the thread pool -----------===//

#include "Tasks.h"

#include "Dialect/Internal/Internal.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

Index cpu::emitNumThreads(Emitter &e) {
  return e.index(NumThreadsOp::create(e));
}

Chunks::Chunks(Index total, Index work, Index limit) : total(total) {
  Index wanted = (work / kGrain).max(1);
  // A constant 1 lets a loop that is statically small lose its tasks.
  if (wanted.getConstant() != 1)
    wanted = wanted.min(limit.max(1));
  length = total.ceilDiv(wanted).max(1);
  count = total.ceilDiv(length);
}

Chunks::Chunks(Index total, Index work)
    : Chunks(total, work, emitNumThreads(*total.e) * kTasksPerThread) {}

void cpu::forEachTask(Emitter &e, Index numTasks,
                      function_ref<void(Index)> body, bool mayAlias) {
  auto loop = scf::ForallOp::create(e, ArrayRef<OpFoldResult>{numTasks.value},
                                    ValueRange(), std::nullopt);
  if (!mayAlias)
    loop->setAttr(kDisjointAttrName, e.getUnitAttr());
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(loop.getTerminator());
  body(e.index(loop.getInductionVar(0)));
}

void cpu::forEachChunk(Emitter &e, const Chunks &chunks,
                       function_ref<void(Index, Index, Index)> body,
                       bool mayAlias) {
  forEachTask(
      e, chunks.count,
      [&](Index chunk) {
        Index begin = chunks.getBegin(chunk);
        body(chunk, begin, chunks.getEnd(chunk));
      },
      mayAlias);
}

Value cpu::allocateOnStack(Emitter &e, Type element, ArrayRef<int64_t> shape) {
  OpBuilder::InsertionGuard guard(e);
  Operation *task = e.getInsertionBlock()->getParentOp();
  while (!isa<scf::ForallOp>(task))
    task = task->getParentOp();
  e.setInsertionPointToStart(&task->getRegion(0).front());
  return memref::AllocaOp::create(e, MemRefType::get(shape, element),
                                  e.getI64IntegerAttr(kCacheLine));
}
