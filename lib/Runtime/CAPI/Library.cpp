//===- Library.cpp - The one export of a compiled library -----------------===//
//
// segops-compile links this with an object file, and renames the function.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call/Module.h"

using namespace mlir::segops::runtime;

extern "C" const ModuleDescriptor segopsModuleDescriptor;

extern "C" SegopsError *segopsGetLibraryModule(const SegopsModule **result) {
  struct Loaded {
    Fault fault;
    SegopsModule module{};
  };
  static const auto *loaded = [] {
    auto *made = new Loaded();
    std::shared_ptr<Module> module;
    made->fault =
        Module::load(segopsModuleDescriptor, nullptr, nullptr, module);
    if (module)
      made->module = *exportModule(module);
    made->module.release = [](const SegopsModule *) {};
    return made;
  }();
  if (loaded->fault)
    return exportError({"", loaded->fault.text, SegopsBadDevice});
  *result = &loaded->module;
  return nullptr;
}
