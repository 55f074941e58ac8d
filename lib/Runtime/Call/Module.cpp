//===- Module.cpp - The functions of one object file ----------------------===//

#include "Module.h"

#include "Runtime/System/Features.h"

using namespace mlir::segops::runtime;

Fault Module::load(const ModuleDescriptor &descriptor,
                   std::shared_ptr<void> code, std::shared_ptr<Device> device,
                   std::shared_ptr<Module> &module) {
  if (const char *missing = findMissingFeature(descriptor.cpuFeatures))
    return {std::string("the code was compiled for a CPU with ") + missing +
            ", which this one lacks"};
  auto loaded = std::make_shared<Module>();
  for (const EntryDescriptor &entry :
       std::span(descriptor.entries, descriptor.numEntries)) {
    std::optional<Signature> signature = Signature::decode(
        {entry.signature + 1, static_cast<size_t>(*entry.signature)});
    if (!signature)
      return {"a signature is of an unknown version"};
    loaded->entries.push_back(
        {{*signature, entry.function}, entry.name, entry.where});
  }
  loaded->descriptor = &descriptor;
  loaded->code = std::move(code);
  loaded->device = std::move(device);
  module = std::move(loaded);
  return {};
}

Fault Module::getProgram(int ordinal, std::shared_ptr<DeviceProgram> &program) {
  if (descriptor->imageSize == 0)
    return {};
  std::scoped_lock lock(mutex);
  std::shared_ptr<DeviceProgram> &loaded = programs[ordinal];
  if (!loaded) {
    std::shared_ptr<Device> target = device;
    if (!target || target->ordinal != ordinal)
      if (Fault fault = Device::share(device ? &device->driver : nullptr,
                                      ordinal, target))
        return fault;
    std::vector<Message> checks;
    checks.reserve(descriptor->numChecks);
    for (int64_t i = 0; i < descriptor->numChecks; ++i)
      checks.push_back(
          {descriptor->checks[2 * i], descriptor->checks[2 * i + 1]});
    if (Fault fault = DeviceProgram::load(
            target, std::string(descriptor->image, descriptor->imageSize),
            checks, loaded))
      return {"cannot load the kernels: " + fault.text};
  }
  program = loaded;
  return {};
}
