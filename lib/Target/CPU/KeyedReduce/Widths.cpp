//===- Widths.cpp - A kernel for each width of a row ----------------------===//
//
// A narrow row of dynamic width costs a loop for each item, and rules out the
// strategies that move rows. The JIT can do better, once it has seen the width.
// Without one, the narrowest widths each get a kernel beforehand.
//
//===----------------------------------------------------------------------===//

#include "Thresholds.h"

#include "Dialect/Internal/Internal.h"
#include "Runtime/Call/ABI.h"
#include "Target/CPU/Outline.h"
#include "Target/Passes.h"

namespace mlir::segops {
#define GEN_PASS_DEF_DEFERWIDTHSPASS
#define GEN_PASS_DEF_FIXWIDTHPASS
#define GEN_PASS_DEF_SPECIALIZEWIDTHSPASS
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

/// Whether `op` is worth a kernel for its width, if that is at most `widest`.
static Bool emitPays(Emitter &e, KeyedReduceOp op, int64_t widest) {
  Index width = e.dim(op.getDest(), 1);
  if (width.getConstant())
    return e.boolean(false);
  Bool pays = (width - 1).isBelow(widest) &
              (e.index(op.getNumItems()) >= kLeastItemsForOwnWidth);
  for (Value matrix : getMatrices(op))
    pays = pays & (e.dim(matrix, 1) == width);
  return pays;
}

static void fixWidth(KeyedReduceOp op, int64_t width) {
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
}

///   if it pays: for each narrow width: if that is the one: op, at that width
///   else: op
static void specializeWidths(KeyedReduceOp op) {
  Emitter e(op);
  Bool pays = emitPays(e, op, kMostSpecializedWidth);
  if (pays.getConstant() == false)
    return;
  auto emitEachWidth = [&] {
    for (int64_t width : llvm::seq_inclusive<int64_t>(1, kMostSpecializedWidth))
      e.when(e.dim(op.getDest(), 1) == width,
             [&] { fixWidth(cast<KeyedReduceOp>(e.clone(*op)), width); });
  };
  e.when(pays, emitEachWidth, [&] { e.clone(*op); });
  op.erase();
}

///   if it pays: kernels[width](...)
///   else: op
static void deferWidth(KeyedReduceOp op, KernelOutliner &outliner) {
  Emitter e(op);
  Bool pays = emitPays(e, op, runtime::kMostDeferredWidth);
  if (pays.getConstant() == false)
    return;
  Index width = e.dim(op.getDest(), 1);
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
    getOperation().walk([&](KeyedReduceOp op) { fixWidth(op, width); });
  }
};

struct SpecializeWidthsPass final
    : segops::impl::SpecializeWidthsPassBase<SpecializeWidthsPass> {
  void runOnOperation() override {
    getOperation().walk([](KeyedReduceOp op) {
      if (op.hasPureBufferSemantics())
        specializeWidths(op);
    });
  }
};
} // namespace
