//===- DeferWidths.cpp - A kernel for each width of a row -----------------===//
//
// A narrow row of dynamic width costs a loop for each item, and rules out the
// strategies that move rows. The JIT can do better, once it has seen the width.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KeyedReduce/Thresholds.h"

#include "Dialect/Internal/Internal.h"
#include "Runtime/Call/ABI.h"
#include "Target/CPU/Outline.h"
#include "Target/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_DEFERWIDTHSPASS
#define GEN_PASS_DEF_FIXWIDTHPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::cpu;

/// The destinations, and the inputs that are matrices with whole rows.
static SetVector<Value> getMatrices(KeyedReduceOp op) {
  SetVector<Value> matrices(llvm::from_range, op.getDests());
  StructuredOpInterface structured = op;
  for (const ItemInput &input : structured.getInputs())
    if (input.access.size() == 2 &&
        input.access.back() == Subscript::getRun(0, structured.getRowRank()) &&
        cast<MemRefType>(input.getArray().getType()).isDynamicDim(1))
      matrices.insert(input.getArray());
  return matrices;
}

///   if it pays: kernels[width](...)
///   else: op
static void deferWidth(KeyedReduceOp op, KernelOutliner &outliner) {
  Emitter e(op);
  Index width = e.dim(op.getDest(), 1);
  Bool pays = (width - 1).isBelow(runtime::kMostDeferredWidth) &
              (e.index(op.getNumItems()) >= kLeastItemsForOwnWidth);
  if (width.getConstant() || pays.getConstant() == false)
    return;
  for (Value matrix : getMatrices(op))
    pays = pays & (e.dim(matrix, 1) == width);
  auto callForWidth = [&] {
    func::CallOp call =
        outliner.outline(e.clone(*op), "for-width", [&](func::FuncOp kernel) {
          std::ignore = kernel.insertArgument(kernel.getNumArguments(),
                                              e.getIndexType(), {}, e.getLoc());
          kernel->setAttr(kPerWidthAttrName, e.getUnitAttr());
        });
    call.getOperandsMutable().append(width.value);
  };
  e.when(pays, callForWidth, [&] { e.clone(*op); });
  op.erase();
}

namespace {
struct DeferWidthsPass final
    : segops::impl::DeferWidthsPassBase<DeferWidthsPass> {
  void runOnOperation() override {
    SmallVector<KeyedReduceOp> ops;
    getOperation().walk([&](KeyedReduceOp op) {
      if (op.hasPureBufferSemantics() && !hasCalls(op))
        ops.push_back(op);
    });
    KernelOutliner outliner(getOperation());
    for (KeyedReduceOp op : ops)
      deferWidth(op, outliner);
    for (auto func : getOperation().getOps<func::FuncOp>())
      if (func->hasAttr(kPerWidthAttrName) && !func.isDeclaration())
        deferKernel(func);
  }
};

struct FixWidthPass final : segops::impl::FixWidthPassBase<FixWidthPass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](KeyedReduceOp op) {
      Emitter e(op);
      for (Value matrix : getMatrices(op)) {
        auto type = cast<MemRefType>(matrix.getType());
        auto fixed = memref::CastOp::create(
            e, type.clone({type.getDimSize(0), width}), matrix);
        matrix.replaceUsesWithIf(fixed, [&](OpOperand &use) {
          return use.getOwner() == op ||
                 (op->isAncestor(use.getOwner()) &&
                  isa<memref::LoadOp, memref::DimOp>(use.getOwner()));
        });
      }
    });
  }
};
} // namespace
