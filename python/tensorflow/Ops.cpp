//===- Ops.cpp - Any segops function as an op of TensorFlow ---------------===//
//
// SavedModels hold these ops, so their names, attributes and meaning are
// frozen. `source` is MLIR with a function `main`. An `index` is an int64
// scalar. An argument may be a variable's handle; if the function updates it,
// the output for its new value is an empty vector of bool.
//
//===----------------------------------------------------------------------===//

#include "Tensors.h"
#include "Threads.h"

#include "../common/Compile.h"

#include <cfenv>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>

using namespace segops;
using namespace segops::tensorflow;

namespace {
/// TensorFlow's threads flush subnormal numbers to zero, and segops does not.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
    std::fegetenv(&outer);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&outer); }

private:
  std::fenv_t outer;
};

struct Kernel {
  Module module;
  const SegopsFunction *function;
};
} // namespace

/// Releases `error`, and returns whether there was none.
static bool report(SegopsError *error, Status &status) {
  if (!error)
    return true;
  status.fail(error->message, error->kind == SegopsOutOfMemory
                                  ? TF_RESOURCE_EXHAUSTED
                                  : TF_INVALID_ARGUMENT);
  segopsReleaseError(error);
  return false;
}

/// Kernels of one source share a module, as long as any of them lives.
static Module compile(const std::string &source, Status &status) {
  static std::mutex mutex;
  // It is never destroyed, since TensorFlow's threads may outlive `main`.
  static auto &known = *new std::map<std::string, Module::weak_type>();
  {
    std::scoped_lock lock(mutex);
    std::erase_if(known, [](auto &entry) { return entry.second.expired(); });
    if (Module module = known[source].lock())
      return module;
  }
  Module module;
  if (!report(compileOp(source, module), status))
    return nullptr;
  std::scoped_lock lock(mutex);
  known[source] = module;
  return module;
}

static Kernel *makeKernel(TF_OpKernelConstruction *node, Status &status) {
  int32_t listSize = 0, length = 0;
  TF_OpKernelConstruction_GetAttrSize(node, "source", &listSize, &length,
                                      status.get());
  if (!status.isOk())
    return nullptr;
  std::string source(length, '\0');
  TF_OpKernelConstruction_GetAttrString(node, "source", source.data(), length,
                                        status.get());
  Module module = status.isOk() ? compile(source, status) : nullptr;
  if (!module)
    return nullptr;
  if (const SegopsFunction *main = segopsFindFunction(module.get(), "main"))
    return new Kernel{module, main};
  status.fail("the source has no public function @main");
  return nullptr;
}

static bool run(const SegopsFunction &function, TF_OpKernelContext *context,
                Status &status) {
  SegopsEnvironment environment{};
  environment.structSize = sizeof environment;
  environment.numThreads = countThreads(context);
  Results results(TF_NumOutputs(context));
  {
    Arguments arguments(context, function, status);
    if (!status.isOk() ||
        !report(segopsInvoke(&function, &environment, arguments.tensors.data(),
                             std::ssize(arguments.tensors), results.data(),
                             std::ssize(results)),
                status))
      return false;
  }
  for (int number = 0; number < std::ssize(results); ++number) {
    static constexpr int64_t kNoElements = 0;
    SegopsTensor blank{};
    blank.type = SegopsBool;
    blank.rank = 1;
    blank.sizes = &kNoElements;
    bool isUpdate = function.results[number].tiedTo >= 0;
    if (!setOutput(context, number, isUpdate ? blank : results[number], status))
      return false;
  }
  return true;
}

static void *create(TF_OpKernelConstruction *node) {
  DefaultFloatMode mode;
  Status status;
  Kernel *kernel = makeKernel(node, status);
  if (!kernel)
    TF_OpKernelConstruction_Failure(node, status.get());
  return kernel;
}

static void compute(void *kernel, TF_OpKernelContext *context) {
  DefaultFloatMode mode;
  Status status;
  try {
    if (run(*static_cast<Kernel *>(kernel)->function, context, status))
      return;
  } catch (const std::bad_alloc &) {
    status.fail("out of memory for a copy of strings", TF_RESOURCE_EXHAUSTED);
  }
  TF_OpKernelContext_Failure(context, status.get());
}

/// The C API cannot read a shape from an attribute, so the Python package sets
/// the outputs' shapes, and a SavedModel keeps them.
static void registerOp(const char *name, bool takesVariables) {
  Status status;
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddInput(op, "arguments: Tin");
  TF_OpDefinitionBuilderAddOutput(op, "results: Tout");
  for (const char *attribute :
       {"source: string", "Tin: list(type) >= 0", "Tout: list(type) >= 0"})
    TF_OpDefinitionBuilderAddAttr(op, attribute);
  if (takesVariables) {
    // What each handle's variable holds, for the gradient.
    TF_OpDefinitionBuilderAddAttr(op, "dtypes: list(type)");
    TF_OpDefinitionBuilderSetIsStateful(op, true);
  }
  TF_OpDefinitionBuilderSetShapeInferenceFunction(
      op, TF_ShapeInferenceContextSetUnknownShape);
  TF_RegisterOpDefinition(op, status.get());
  auto destroy = [](void *kernel) { delete static_cast<Kernel *>(kernel); };
  TF_RegisterKernelBuilder(
      name, TF_NewKernelBuilder(name, "CPU", create, compute, destroy),
      status.get());
}

[[gnu::constructor]] static void registerOps() {
  if (const char *missing = loadFunctions()) {
    std::fprintf(stderr,
                 "segops: no op is registered, since this process has no "
                 "TensorFlow with %s\n",
                 missing);
    return;
  }
  registerOp("SegopsCall", /*takesVariables=*/false);
  registerOp("SegopsVariableCall", /*takesVariables=*/true);
}
