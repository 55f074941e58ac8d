//===- PlaceHostBuffers.cpp - Placing the buffers of a host's module ------===//

#include "Transfers.h"

#include "Embedding/Steps.h"
#include "Target/CUDA/Placement.h"
#include "Target/Passes.h"

#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::segops {
#define GEN_PASS_DEF_PLACEHOSTBUFFERSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::host;
using namespace mlir::segops::simt;

/// Puts on the device the arguments and results of each public function from
/// which a kernel can be reached, so that a caller need not know their uses.
static LogicalResult placeBoundaries(ModuleOp module, Placement &placement) {
  SetVector<func::FuncOp> reaching;
  Operation *nested = nullptr;
  walkOwnOps(module, [&](Operation *op) {
    if (auto func = dyn_cast<func::FuncOp>(op);
        func && op->hasAttr(kOnDeviceAttrName))
      reaching.insert(func);
    if (!becomesKernel(op))
      return;
    if (op->getParentOfType<gpu::LaunchOp>())
      nested = op;
    if (auto func = op->getParentOfType<func::FuncOp>())
      reaching.insert(func);
  });
  if (nested)
    return nested->emitError("a segops op cannot run inside a gpu.launch");
  SymbolTableCollection symbols;
  SymbolUserMap users(symbols, module);
  for (size_t next = 0; next < reaching.size(); ++next) {
    func::FuncOp func = reaching[next];
    for (Operation *user : users.getUsers(func))
      if (auto caller = user->getParentOfType<func::FuncOp>())
        reaching.insert(caller);
    if (!func.isPublic())
      continue;
    Values boundary = ValueRange(func.getArguments());
    for (auto exit : func.getOps<func::ReturnOp>())
      llvm::append_range(boundary, exit.getOperands());
    for (Value each : llvm::make_filter_range(boundary, isBuffer))
      placement.putOnDevice(each);
  }
  return success();
}

/// Makes a linalg op, a copy or a clone a kernel. Leaves any other op as it is.
static void turnIntoKernel(Operation *op) {
  Emitter e(op);
  if (auto clone = dyn_cast<bufferization::CloneOp>(op);
      clone && isa<MemRefType>(clone.getType())) {
    auto type = cast<MemRefType>(clone.getType());
    auto [shape, sizes] = splitSizes(e.dims(clone.getInput()));
    Value dense = memref::AllocOp::create(
        e,
        MemRefType::get(shape, type.getElementType(), AffineMap(),
                        type.getMemorySpace()),
        sizes);
    op = linalg::makeMemRefCopyOp(e, e.getLoc(), clone.getInput(), dense);
    IRRewriter(e).replaceOp(clone, e.createOrFold<memref::CastOp>(type, dense));
  } else if (auto copy = dyn_cast<memref::CopyOp>(op);
             copy &&
             llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>)) {
    op = linalg::makeMemRefCopyOp(e, e.getLoc(), copy.getSource(),
                                  copy.getTarget());
    copy.erase();
  }
  if (isa<linalg::LinalgOp>(op))
    markAsGenerated(op);
}

/// Spells out that a `memref.reshape` reads its shape, on the host.
static void expandReshapes(MLIRContext *context, ArrayRef<Operation *> ops) {
  RewritePatternSet patterns(context);
  memref::populateExpandOpsPatterns(patterns);
  auto config = GreedyRewriteConfig()
                    .setStrictness(GreedyRewriteStrictness::ExistingOps)
                    .enableFolding(false)
                    .enableConstantCSE(false);
  // One that is left is refused later, by name.
  (void)applyOpPatternsGreedily(ops, std::move(patterns), config);
}

/// An op of any other dialect is taken to know where its buffer is.
static bool mayTouchDevice(Operation *op) {
  return !isa_and_present<
      affine::AffineDialect, bufferization::BufferizationDialect,
      linalg::LinalgDialect, memref::MemRefDialect, vector::VectorDialect>(
      op->getDialect());
}

static LogicalResult place(ModuleOp module) {
  // The bodies of the host's linalg ops come first, since they run on the
  // device too.
  Placement first(module, becomesKernel);
  if (failed(placeBoundaries(module, first)))
    return failure();
  SmallVector<Operation *> users;
  walkOwnOps(module, [&](Operation *op) {
    if (first.isOnHost(op) && !op->getParentOfType<gpu::LaunchOp>() &&
        llvm::any_of(op->getOperands(),
                     [&](Value each) { return first.isOnDevice(each); }))
      users.push_back(op);
  });
  auto reshapes =
      llvm::filter_to_vector(users, llvm::IsaPred<memref::ReshapeOp>);
  for (Operation *op : users)
    turnIntoKernel(op);
  expandReshapes(module.getContext(), reshapes);

  Placement placement(module, becomesKernel);
  if (failed(placeBoundaries(module, placement)))
    return failure();
  walkOwnOps(module, [&](Operation *op) {
    auto onDevice = llvm::map_to_vector(op->getResults(), [&](Value each) {
      return placement.isOnDevice(each);
    });
    if (isa<func::CallOp>(op) && llvm::is_contained(onDevice, true))
      op->setAttr(kDeviceResultsAttrName,
                  DenseBoolArrayAttr::get(op->getContext(), onDevice));
  });
  if (failed(placement.apply(mayTouchDevice, markAsGenerated)) ||
      failed(lowerTransfers(module)))
    return failure();
  SmallVector<Operation *> allocations;
  walkOwnOps(module, [&](Operation *op) {
    if (isa<gpu::AllocOp>(op) && op->hasAttr(kGeneratedAttrName))
      allocations.push_back(op);
  });
  llvm::for_each(allocations, checkAllocation);
  return success();
}

namespace {
struct PlaceHostBuffersPass final
    : segops::impl::PlaceHostBuffersPassBase<PlaceHostBuffersPass> {
  void runOnOperation() override {
    WalkResult walk = getOperation().walk(
        [](ModuleOp module) -> WalkResult { return place(module); });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
