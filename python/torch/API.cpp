//===- API.cpp - PyTorch's stable ABI, as the process has it --------------===//

#include "API.h"

#include "../common/Symbols.h"

using namespace segops;

const char *pytorch::loadFunctions() {
  const char *missing = nullptr;
  auto load = [&]<typename Function>(Function *&function, const char *name) {
    function =
        reinterpret_cast<Function *>(findSymbolIn({"libtorch_cpu.so"}, name));
    return function != nullptr;
  };
  load(torch_delete_stable_ivalue, "torch_delete_stable_ivalue");
#define SEGOPS_TORCH_FUNCTION(name, type)                                      \
  missing = load(name, #name) ? missing : #name;
#include "API.def"
  return missing;
}
