//===- Machine.cpp - The CPU that code is generated for -------------------===//

#include "Machine.h"

#include "Target/CPU/Machine.h"

#include "llvm/Config/Targets.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using llvm::orc::JITTargetMachineBuilder;

static bool initializeBackEnds() {
#if LLVM_HAS_AARCH64_TARGET
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
#endif
  return !llvm::InitializeNativeTarget() &&
         !llvm::InitializeNativeTargetAsmPrinter();
}

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
segops::createMachine(const std::string &triple, const std::string &cpu) {
  static const bool hasBackEnd = initializeBackEnds();
  if (!hasBackEnd)
    return llvm::createStringError("this LLVM has no back end for the host");
  llvm::Expected<JITTargetMachineBuilder> builder =
      triple.empty() ? JITTargetMachineBuilder::detectHost()
                     : JITTargetMachineBuilder(
                           llvm::Triple(llvm::Triple::normalize(triple)));
  if (!builder)
    return builder.takeError();
  builder->setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small);
  auto plain = builder->createTargetMachine();
  if (!plain || cpu.empty())
    return plain;
  // Given a CPU that it does not know, or one of 32 bits, LLVM ends the
  // process.
  const llvm::Triple &chosen = builder->getTargetTriple();
  if (!(*plain)->getMCSubtargetInfo()->isCPUStringValid(cpu) ||
      (chosen.isX86() &&
       !std::unique_ptr<llvm::MCSubtargetInfo>(
            (*plain)->getTarget().createMCSubtargetInfo(chosen, cpu, ""))
            ->checkFeatures("+64bit")))
    return llvm::createStringError("'" + cpu + "' is not a CPU of " +
                                   chosen.getArchName());
  return builder->setCPU(cpu).setFeatures("").createTargetMachine();
}

int64_t segops::countRegisterBytes(const llvm::TargetMachine &machine) {
  bool hasAVX512 = machine.getTargetTriple().isX86() &&
                   machine.getMCSubtargetInfo()->checkFeatures("+avx512f");
  return hasAVX512 ? cpu::kAmpleRegisterBytes : cpu::kUsualRegisterBytes;
}

std::string segops::listFeatures(const llvm::TargetMachine &machine) {
  std::string text;
  for (const auto &feature :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    text += "+" + std::string(feature.Key) + ",";
  return text;
}
