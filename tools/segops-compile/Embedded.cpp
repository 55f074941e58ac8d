//===- Embedded.cpp - Files that the tool carries -------------------------===//

#include "Library.h"

#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir::segops;

#define SEGOPS_EMBED(name, path)                                               \
  extern "C" [[gnu::visibility("hidden")]] const char name##Begin[],           \
      name##End[];                                                             \
  asm(".pushsection .rodata\n" #name "Begin: .incbin \"" path "\"\n" #name     \
      "End: .popsection")

SEGOPS_EMBED(segopsRuntimeObject, SEGOPS_RUNTIME);
// It is empty if the build has none.
SEGOPS_EMBED(segopsAArch64Object, SEGOPS_AARCH64_RUNTIME);
SEGOPS_EMBED(segopsRuntimeHeader, SEGOPS_HEADER);

llvm::Expected<aot::Platform> aot::findPlatform(llvm::StringRef name) {
  llvm::Triple own(llvm::sys::getProcessTriple());
  llvm::Triple wanted =
      name.empty() ? own : llvm::Triple(llvm::Triple::normalize(name));
  bool hasGlibc =
      wanted.isOSLinux() && (!wanted.hasEnvironment() ||
                             wanted.getEnvironment() == llvm::Triple::GNU);
  if (name.empty() || (hasGlibc && wanted.getArch() == own.getArch()))
    return Platform{{segopsRuntimeObjectBegin, segopsRuntimeObjectEnd}, "cc"};
  if (!hasGlibc || wanted.getArch() != llvm::Triple::aarch64)
    return llvm::createStringError(
        "there is no runtime for '" + name +
        "'; the triple must be aarch64-linux-gnu, or this machine's");
  std::string_view runtime(segopsAArch64ObjectBegin, segopsAArch64ObjectEnd);
  if (runtime.empty())
    return llvm::createStringError(
        "this build of segops has no runtime for AArch64; install "
        "g++-aarch64-linux-gnu, and build segops again with Clang");
  return Platform{runtime, "aarch64-linux-gnu-gcc"};
}

std::string_view aot::getRuntimeHeader() {
  return {segopsRuntimeHeaderBegin, segopsRuntimeHeaderEnd};
}
