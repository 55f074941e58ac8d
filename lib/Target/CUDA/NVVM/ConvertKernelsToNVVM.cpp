//===- ConvertKernelsToNVVM.cpp - Kernels in the NVVM dialect -------------===//

#include "AtomicPatterns.h"
#include "StreamingLoads.h"

#include "Runtime/CUDA/DeviceABI.h"
#include "Target/Common/ToLLVM.h"
#include "Target/Passes.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::segops {
#define GEN_PASS_DEF_CONVERTKERNELSTONVVMPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

namespace {
struct Chip {
  StringLiteral name;
  /// The oldest that has the chip and vector atomics. Given too old a version,
  /// LLVM ends the process.
  StringLiteral ptxVersion;
  bool hasVectorAtomics;
};
} // namespace

static constexpr Chip kChips[] = {
    {"sm_75", "+ptx81", false}, {"sm_80", "+ptx81", false},
    {"sm_86", "+ptx81", false}, {"sm_87", "+ptx81", false},
    {"sm_89", "+ptx81", false}, {"sm_90", "+ptx81", true},
    {"sm_100", "+ptx86", true}, {"sm_103", "+ptx88", true},
    {"sm_110", "+ptx90", true}, {"sm_120", "+ptx87", true},
    {"sm_121", "+ptx88", true}};

/// Whether no exact instruction does the work of `op`. For the others,
/// libdevice is not needed, and its square root is only approximate.
static bool needsLibdevice(Operation *op) {
  using namespace math;
  return isa<AcosOp, AcoshOp, AsinOp, AsinhOp, AtanOp, Atan2Op, AtanhOp, CbrtOp,
             CosOp, CoshOp, ErfOp, ErfcOp, ExpOp, Exp2Op, ExpM1Op, LogOp,
             Log10Op, Log1pOp, Log2Op, PowFOp, SinOp, SincosOp, SinhOp, TanOp,
             TanhOp, arith::RemFOp>(op);
}

static LogicalResult convertToLibdevice(gpu::GPUModuleOp module,
                                        const LLVMTypeConverter &converter) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (needsLibdevice(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return success();
  RewritePatternSet patterns(module.getContext());
  populateLibDeviceConversionPatterns(converter, patterns);
  return applyFullConversion(ops, LLVMConversionTarget(*module.getContext()),
                             std::move(patterns));
}

/// Tells LLVM how buffers are aligned, so that it merges neighbouring accesses.
/// One with a layout of its own may be part of an argument with spaced rows.
static void annotateBuffers(gpu::GPUFuncOp kernel) {
  Attribute alignment =
      Builder(kernel.getContext()).getI64IntegerAttr(runtime::kDeviceAlignment);
  for (auto [number, type] : llvm::enumerate(kernel.getArgumentTypes()))
    if (auto buffer = dyn_cast<MemRefType>(type);
        buffer && buffer.getLayout().isIdentity())
      kernel.setArgAttr(number, LLVM::LLVMDialect::getAlignAttrName(),
                        alignment);
}

static void annotateSharedMemory(gpu::GPUModuleOp module) {
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    global.setAlignment(runtime::kDeviceAlignment);
    // Upstream defines dynamic shared memory as an empty array, not an external
    // one.
    if (auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
        array && array.getNumElements() == 0)
      global.setLinkage(LLVM::Linkage::External);
  }
}

namespace {
struct ConvertKernelsToNVVMPass final
    : segops::impl::ConvertKernelsToNVVMPassBase<ConvertKernelsToNVVMPass> {
  using Base::Base;

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Chip *found = llvm::find_if(
        kChips, [&](const Chip &each) { return each.name == chip; });
    if (found == std::end(kChips)) {
      InFlightDiagnostic error = emitError(module.getLoc())
                                 << "chip '" << StringRef(chip)
                                 << "' is not one of ";
      llvm::interleaveComma(kChips, error,
                            [&](const Chip &each) { error << each.name; });
      return signalPassFailure();
    }

    llvm::for_each(module.getOps<gpu::GPUFuncOp>(), annotateBuffers);
    LLVMTypeConverter converter(&getContext());
    configureGpuToNVVMTypeConverter(converter);
    if (failed(convertToLibdevice(module, converter)))
      return signalPassFailure();

    RewritePatternSet patterns(&getContext());
    populateAtomicPatterns(converter, found->hasVectorAtomics, patterns);
    // These include libdevice's, which must lose to the exact ones below.
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
    populateMathToLLVMConversionPatterns(converter, patterns);
    SymbolTableCollection symbols;
    populateUpstreamToLLVMPatterns(converter, symbols, patterns);

    LLVMConversionTarget target(getContext());
    target.addLegalDialect<NVVM::NVVMDialect>();
    target.addLegalOp<gpu::GPUModuleOp>();
    if (failed(applyFullConversion(module, target, std::move(patterns))))
      return signalPassFailure();
    readBooleansAsBytes(module);
    annotateSharedMemory(module);
    spellStreamingLoads(module);
    Attribute nvvm = NVVM::NVVMTargetAttr::get(&getContext(), /*optLevel=*/3,
                                               "nvptx64-nvidia-cuda",
                                               found->name, found->ptxVersion);
    module.setTargetsAttr(ArrayAttr::get(&getContext(), nvvm));
  }
};
} // namespace
