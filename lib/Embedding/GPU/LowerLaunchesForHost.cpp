//===- LowerLaunchesForHost.cpp - Launches that need no runtime -----------===//

#include "Transfers.h"

#include "Target/CUDA/Launch.h"
#include "Target/CUDA/NVVM/AtomicPatterns.h"
#include "Target/Passes.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::segops {
#define GEN_PASS_DEF_LOWERLAUNCHESFORHOSTPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// Upstream's wrappers cannot ask the device, so the work is cut for one of
/// this size. Any other gives the same results.
static constexpr int64_t kNumMultiprocessors = 128;

/// What a block can have on every chip without asking for it.
static constexpr int64_t kSharedBytes = 48 << 10;

/// Upstream would call libdevice for these, whose square root is approximate.
static StringRef getExactIntrinsic(Operation *op) {
  return TypeSwitch<Operation *, StringRef>(op)
      .Case([](math::AbsFOp) { return "llvm.fabs"; })
      .Case([](math::FloorOp) { return "llvm.floor"; })
      .Case([](math::FmaOp) { return "llvm.fma"; })
      .Case([](math::SqrtOp) { return "llvm.sqrt"; })
      .Default(StringRef());
}

/// Upstream defines dynamic shared memory as an empty array, which LLVM takes
/// at its word. Elements of 16 bytes give a static one its alignment.
static void makeSharedMemoryStatic(gpu::LaunchOp launch) {
  Value whole;
  launch.walk([&](gpu::DynamicSharedMemoryOp op) {
    Builder b(op);
    if (!whole)
      whole = launch.addWorkgroupAttribution(
          MemRefType::get({kSharedBytes / 16}, b.getIntegerType(128),
                          MemRefLayoutAttrInterface(),
                          op.getType().getMemorySpace()),
          op.getLoc());
    IRRewriter(op).replaceOpWithNewOp<UnrealizedConversionCastOp>(
        op, op.getType(), whole);
  });
  launch.getDynamicSharedMemorySizeMutable().clear();
}

/// The driver refuses a launch of no blocks. To skip it would end the stream
/// that its neighbours share, so it gets one block, which returns at once.
static void giveOneBlock(gpu::LaunchOp launch) {
  Emitter e(launch);
  Index numBlocks = e.index(launch.getGridSizeX());
  if (numBlocks.getConstant() > 0)
    return;
  launch.getGridSizeXMutable().assign(numBlocks.max(1));
  Block *entry = &launch.getBody().front();
  Block *body = entry->splitBlock(entry->begin());
  Block *exit = e.createBlock(body);
  gpu::TerminatorOp::create(e);
  e.setInsertionPointToEnd(entry);
  cf::CondBranchOp::create(e, numBlocks == 0, exit, body);
}

static void lowerQuestion(Operation *op) {
  Emitter e(op);
  Index answer =
      e.index(isa<MaxSharedBytesOp>(op) ? kSharedBytes : kNumMultiprocessors);
  if (auto resident = dyn_cast<ResidentBlocksOp>(op))
    answer = answer * simt::kHalfOccupancy / e.index(resident.getThreads());
  IRRewriter(e).replaceOp(op, answer.value);
}

static LogicalResult lowerAtomics(ModuleOp module) {
  LLVMTypeConverter converter(module.getContext());
  configureGpuToNVVMTypeConverter(converter);
  RewritePatternSet patterns(module.getContext());
  populateAtomicPatterns(converter, /*hasVectorAtomics=*/false, patterns);
  ConversionTarget target(*module.getContext());
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addIllegalOp<AtomicOp, AtomicLoadOp>();
  return applyPartialConversion(module, target, std::move(patterns));
}

static LogicalResult lower(gpu::LaunchOp launch) {
  launch.walk([](Operation *op) {
    StringRef name = getExactIntrinsic(op);
    if (name.empty())
      return;
    IRRewriter rewriter(op);
    rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
        op, op->getResult(0).getType(), rewriter.getStringAttr(name),
        op->getOperands());
  });
  simt::keepLoopsRolled(launch);
  makeSharedMemoryStatic(launch);
  giveOneBlock(launch);
  launch->removeAttr(simt::kLeastBlocksAttrName);
  return simt::sinkConstants(launch);
}

namespace {
struct LowerLaunchesForHostPass final
    : segops::impl::LowerLaunchesForHostPassBase<LowerLaunchesForHostPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    module.walk([](Operation *op) {
      if (isa<MaxSharedBytesOp, NumMultiprocessorsOp, ResidentBlocksOp>(op))
        lowerQuestion(op);
    });
    if (failed(host::lowerTransfers(module)) || failed(lowerAtomics(module)) ||
        module.walk([](gpu::LaunchOp op) -> WalkResult { return lower(op); })
            .wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
