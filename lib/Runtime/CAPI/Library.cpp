//===- Library.cpp - The one export of a compiled library -----------------===//
//
// segops-compile links this with an object file, and renames the function.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call/Module.h"

#include <dlfcn.h>

using namespace mlir::segops::runtime;

extern "C" const ModuleDescriptor segopsModuleDescriptor;

/// Threads and results may outlive a `dlclose`. A flag of the linker would not
/// cover an object file that a user links into a library.
static void stayLoaded() {
  Dl_info own;
  if (dladdr(&segopsModuleDescriptor, &own) != 0)
    dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

extern "C" SegopsError *segopsGetLibraryModule(const SegopsModule **result) {
  struct Loaded {
    Fault fault;
    SegopsModule module{};
  };
  static const auto *loaded = [] {
    stayLoaded();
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
