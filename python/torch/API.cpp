//===- API.cpp - PyTorch's stable ABI, as the process has it --------------===//

#include "API.h"

#include <dlfcn.h>

using namespace segops;

const char *pytorch::loadFunctions() {
  // Python loads PyTorch's libraries privately, but a server may have their
  // functions itself.
  void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  const char *missing = nullptr;
  auto load = [&]<typename Function>(Function *&function, const char *name) {
    function = reinterpret_cast<Function *>(
        dlsym(library ? library : RTLD_DEFAULT, name));
    return function != nullptr;
  };
  load(torch_delete_stable_ivalue, "torch_delete_stable_ivalue");
#define SEGOPS_TORCH_FUNCTION(name, type)                                      \
  missing = load(name, #name) ? missing : #name;
#include "API.def"
  return missing;
}
