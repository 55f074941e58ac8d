//===- API.cpp - TensorFlow's C API, as the process has it ----------------===//

#include "API.h"

#include <dlfcn.h>

using namespace segops;

/// Python loads TensorFlow's libraries privately, but a server has their
/// functions itself.
void *tensorflow::findSymbol(const char *name) {
  for (const char *file :
       {"libtensorflow_framework.so.2", "libtensorflow_cc.so.2"})
    if (void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD))
      if (void *symbol = dlsym(library, name))
        return symbol;
  return dlsym(RTLD_DEFAULT, name);
}

const char *tensorflow::loadFunctions() {
  const char *missing = nullptr;
  auto load = [&]<typename Function>(Function *&function, const char *name) {
    function = reinterpret_cast<Function *>(findSymbol(name));
    if (!function)
      missing = name;
  };
#define SEGOPS_TF_FUNCTION(name, type) load(name, #name);
#include "API.def"
  return missing;
}
