//===- Module.h - The functions of one object file --------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_MODULE_H
#define SEGOPS_LIB_RUNTIME_CALL_MODULE_H

#include "Runtime/CUDA/DeviceProgram.h"

#include "segops-c/Runtime.h"

#include <cstring>
#include <map>

namespace mlir::segops::runtime {

class Module {
public:
  struct Entry : Function {
    std::string name, where;
  };

  /// `code` keeps `descriptor` alive. The kernels go to GPUs of the same driver
  /// as `device`, or else of the system's.
  static Fault load(const ModuleDescriptor &descriptor,
                    std::shared_ptr<void> code, std::shared_ptr<Device> device,
                    std::shared_ptr<Module> &module);

  /// The kernels on a GPU, loaded when first asked for; null for the CPU.
  Fault getProgram(int ordinal, std::shared_ptr<DeviceProgram> &program);

  std::vector<Entry> entries;

private:
  const ModuleDescriptor *descriptor = nullptr;
  std::shared_ptr<void> code;
  std::shared_ptr<Device> device;
  std::mutex mutex;
  std::map<int, std::shared_ptr<DeviceProgram>> programs;
};

/// The module as C sees it, which its `release` frees.
const SegopsModule *exportModule(const std::shared_ptr<Module> &module);
SegopsError *exportError(Message message);

/// A caller's struct, which may be of an older or a newer version, or null.
template <typename T>
T importStruct(const T *given) {
  T known{};
  if (given)
    std::memcpy(&known, given, std::min(given->structSize, sizeof known));
  return known;
}

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_MODULE_H
