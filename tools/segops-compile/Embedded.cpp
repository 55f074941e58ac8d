//===- Embedded.cpp - Files that the tool carries -------------------------===//

#include "Library.h"

using namespace mlir::segops;

#define SEGOPS_EMBED(name, path)                                               \
  extern "C" [[gnu::visibility("hidden")]] const char name##Begin[],           \
      name##End[];                                                             \
  asm(".pushsection .rodata\n" #name "Begin: .incbin \"" path "\"\n" #name     \
      "End: .popsection")

SEGOPS_EMBED(segopsRuntimeObject, SEGOPS_RUNTIME);
SEGOPS_EMBED(segopsRuntimeHeader, SEGOPS_HEADER);

std::string_view aot::getRuntimeObject() {
  return {segopsRuntimeObjectBegin, segopsRuntimeObjectEnd};
}

std::string_view aot::getRuntimeHeader() {
  return {segopsRuntimeHeaderBegin, segopsRuntimeHeaderEnd};
}
