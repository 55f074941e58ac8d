//===- Export.cpp - Modules and errors, as C sees them --------------------===//

#include "Invoke.h"

#include <deque>

using namespace mlir::segops;
using namespace mlir::segops::runtime;

static_assert(findElementType("index") == SegopsIndex &&
              findElementType("bf16") == SegopsBF16 &&
              kElementTypes.size() == SegopsString + 1);

namespace {
struct OwnedError : SegopsError {
  Message text;
};

struct OwnedModule : SegopsModule {
  std::deque<ExportedFunction> storage;
  std::vector<const SegopsFunction *> pointers;
};
} // namespace

SegopsError *runtime::exportError(Message message) {
  auto *error = new OwnedError{{}, std::move(message)};
  error->kind = error->text.kind;
  error->where = error->text.where.c_str();
  error->message = error->text.text.c_str();
  error->release = [](SegopsError *self) {
    delete static_cast<OwnedError *>(self);
  };
  return error;
}

static SegopsError *checkDeferred(const SegopsModule *self, int32_t ordinal) {
  std::shared_ptr<DeviceProgram> program;
  if (self->numFunctions > 0)
    if (Fault fault = static_cast<const ExportedFunction *>(self->functions[0])
                          ->module->getProgram(ordinal, program))
      return exportError({"", fault.text, SegopsBadDevice});
  if (!program)
    return nullptr;
  Stream stream(*program->device);
  std::vector<uint64_t> words = stream.takeDeferredStatus();
  if (const Fault &fault = stream.getFault())
    return exportError({"", fault.text, SegopsBadDevice});
  return words.empty() ? nullptr
                       : exportError(DeviceProgram::describeFailure(
                             stream.device, words.data()));
}

const SegopsModule *
runtime::exportModule(const std::shared_ptr<Module> &module) {
  auto *owned = new OwnedModule();
  for (const Module::Entry &entry : module->entries) {
    ExportedFunction &function = owned->storage.emplace_back();
    const Signature &signature = entry.signature;
    for (const std::vector<Parameter> *list :
         {&signature.arguments, &signature.results})
      for (const Parameter &each : *list)
        function.parameters.push_back({static_cast<int32_t>(each.elementCode),
                                       static_cast<int32_t>(each.tiedTo),
                                       std::ssize(each.sizes),
                                       each.sizes.data()});
    static_cast<SegopsFunction &>(function) = {entry.name.c_str(),
                                               std::ssize(signature.arguments),
                                               function.parameters.data(),
                                               std::ssize(signature.results),
                                               function.parameters.data() +
                                                   signature.arguments.size(),
                                               invoke,
                                               invokeInto};
    function.module = module;
    function.entry = &entry;
    owned->pointers.push_back(&function);
  }
  static_cast<SegopsModule &>(*owned) = {
      SEGOPS_ABI_VERSION, std::ssize(owned->pointers), owned->pointers.data(),
      [](const SegopsModule *self) {
        delete static_cast<const OwnedModule *>(self);
      },
      checkDeferred};
  return owned;
}
