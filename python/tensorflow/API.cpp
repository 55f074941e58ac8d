//===- API.cpp - TensorFlow's C API, as the process has it ----------------===//

#include "API.h"

#include "../common/Symbols.h"

using namespace segops;

void *tensorflow::findSymbol(const char *name) {
  return findSymbolIn({"libtensorflow_framework.so.2", "libtensorflow_cc.so.2"},
                      name);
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
