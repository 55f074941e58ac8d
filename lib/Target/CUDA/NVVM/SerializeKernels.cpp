//===- SerializeKernels.cpp - Kernels as PTX, cubin or bitcode ------------===//

#include "Target/Passes.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/TargetSelect.h"

namespace mlir::segops {
#define GEN_PASS_DEF_SERIALIZEKERNELSPASS
#include "Target/Passes.h.inc"
} // namespace mlir::segops

using namespace mlir;
using namespace mlir::segops;

/// The toolkit that the environment names, or else the one on the path, or else
/// the usual place. It need not exist.
static std::string findToolkit() {
  for (const char *variable : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"})
    if (const char *path = std::getenv(variable); path && *path)
      return path;
  SmallString<128> real;
  if (auto ptxas = llvm::sys::findProgramByName("ptxas");
      ptxas && !llvm::sys::fs::real_path(*ptxas, real))
    return llvm::sys::path::parent_path(llvm::sys::path::parent_path(real))
        .str();
  return "/usr/local/cuda";
}

/// Upstream would leave a missing library's functions unresolved in the PTX.
static LogicalResult verifyToolkit(gpu::GPUModuleOp module, StringRef toolkit,
                                   gpu::CompilationTarget format) {
  auto require = [&](StringRef file, const Twine &purpose) -> LogicalResult {
    if (llvm::sys::fs::exists(toolkit + "/" + file))
      return success();
    return emitError(module.getLoc())
           << purpose << " needs the CUDA Toolkit, but " << toolkit
           << " has no " << file << "; set CUDA_HOME to where it is installed";
  };
  for (auto func : module.getOps<LLVM::LLVMFuncOp>())
    if (StringRef name = func.getName();
        name.consume_front("__nv_") &&
        failed(
            require("nvvm/libdevice/libdevice.10.bc", name + " in a kernel")))
      return failure();
  return format == gpu::CompilationTarget::Binary
             ? require("bin/ptxas", "a cubin")
             : success();
}

namespace {
/// Upstream's serializer insists on libdevice wherever it finds a toolkit, and
/// links it into bitcode too. This one is its first step alone.
struct BareSerializer : LLVM::ModuleToObject {
  BareSerializer(gpu::GPUModuleOp module, NVVM::NVVMTargetAttr target,
                 bool isPTX)
      : ModuleToObject(*module, target.getTriple(), target.getChip(),
                       target.getFeatures(), target.getO()),
        isPTX(isPTX) {}

  FailureOr<SmallVector<char, 0>>
  moduleToObject(llvm::Module &llvmModule) override {
    if (!isPTX)
      return ModuleToObject::moduleToObject(llvmModule);
    FailureOr<llvm::TargetMachine *> machine = getOrCreateTargetMachine();
    if (failed(machine))
      return failure();
    FailureOr<SmallString<0>> text = translateModuleToISA(
        llvmModule, **machine, [&] { return getOperation().emitError(); });
    if (failed(text))
      return failure();
    return SmallVector<char, 0>(text->begin(), text->end());
  }

  bool isPTX;
};

struct SerializeKernelsPass final
    : segops::impl::SerializeKernelsPassBase<SerializeKernelsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerGPUDialectTranslation(registry);
    registerLLVMDialectTranslation(registry);
    registerNVVMDialectTranslation(registry);
  }

  void runOnOperation() override {
    for (auto module :
         llvm::to_vector(getOperation().getOps<gpu::GPUModuleOp>()))
      if (failed(serialize(module)))
        return signalPassFailure();
  }

  LogicalResult serialize(gpu::GPUModuleOp module) {
    using Format = gpu::CompilationTarget;
    auto kind = llvm::StringSwitch<std::optional<Format>>(format)
                    .Case("ptx", Format::Assembly)
                    .Case("cubin", Format::Binary)
                    .Case("bitcode", Format::Offload)
                    .Default(std::nullopt);
    if (!kind)
      return emitError(module.getLoc()) << "format '" << StringRef(format)
                                        << "' is not one of nvvm, ptx, cubin";
    ArrayAttr targets = module.getTargetsAttr();
    auto target =
        targets ? dyn_cast<NVVM::NVVMTargetAttr>(targets[0]) : nullptr;
    if (!target)
      return module.emitOpError("expected an NVVM target");
    std::string toolkit = findToolkit();
    if (kind != Format::Offload &&
        failed(verifyToolkit(module, toolkit, *kind)))
      return failure();

    NVVM::SerializeGPUModuleBase::init();
    bool needsToolkit =
        kind == Format::Binary ||
        (kind == Format::Assembly &&
         llvm::any_of(module.getOps<LLVM::LLVMFuncOp>(),
                      [](auto func) { return func.isExternal(); }));
    std::optional<SmallVector<char, 0>> bytes =
        needsToolkit
            ? cast<gpu::TargetAttrInterface>(target).serializeToObject(
                  module, gpu::TargetOptions(toolkit, {}, {}, {}, *kind))
            : BareSerializer(module, target, kind == Format::Assembly).run();
    if (!bytes)
      return emitError(module.getLoc(), "cannot generate code for the device");

    OpBuilder b(module);
    Attribute object = gpu::ObjectAttr::get(
        target, *kind,
        b.getStringAttr(StringRef(bytes->data(), bytes->size())));
    auto binary = gpu::BinaryOp::create(b, module.getLoc(), module.getName(),
                                        nullptr, ArrayRef(object));
    if (Attribute checks = module->getAttr(kChecksAttrName))
      binary->setAttr(kChecksAttrName, checks);
    module.erase();
    return success();
  }
};
} // namespace
