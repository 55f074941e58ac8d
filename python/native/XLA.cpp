//===- XLA.cpp - Compiled functions as XLA's custom calls -----------------===//
//
// A call's only attribute is the key of a function that Python has registered.
// Unlike an address, a key means the same in JAX's persistent cache.
//
//===----------------------------------------------------------------------===//

#include "XLA.h"
#include "Native.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <map>
#include <mutex>

using namespace segops::python;

using Numbers = std::vector<std::optional<int64_t>>;

namespace {
struct Callee {
  Function function;
  /// The value of each argument that is an integer. XLA passes the others.
  Numbers numbers;
};

struct Registry {
  std::mutex mutex;
  std::map<std::string, Callee, std::less<>> callees;
};
} // namespace

/// It is never destroyed, since XLA's threads may outlive `main`.
static Registry &getRegistry() {
  static auto *registry = new Registry();
  return *registry;
}

static Callee *findCallee(const xla::Attributes &attributes) {
  if (attributes.count != 1 || attributes.kinds[0] != xla::kStringAttribute)
    return nullptr;
  const auto *key = static_cast<const xla::Bytes *>(attributes.values[0]);
  Registry &registry = getRegistry();
  std::scoped_lock lock(registry.mutex);
  auto found = registry.callees.find(std::string_view(key->data, key->length));
  return found == registry.callees.end() ? nullptr : &found->second;
}

/// A buffer has one more dimension if it holds 64-bit elements as pairs of
/// words. So the type and the rank are the function's.
static SegopsTensor describe(const xla::Buffer &buffer,
                             const SegopsParameter &parameter) {
  SegopsTensor tensor{};
  tensor.type = parameter.type;
  tensor.rank = std::min(parameter.rank, buffer.rank);
  tensor.sizes = buffer.sizes;
  tensor.data = buffer.data;
  return tensor;
}

static SegopsError *invoke(Callee &callee, const xla::CallFrame &frame) {
  const SegopsFunction &function = *callee.function.function;
  std::vector<SegopsTensor> arguments(function.numArguments), destinations,
      results(function.numResults);
  int64_t next = 0;
  for (int64_t i = 0; i < function.numArguments; ++i) {
    if (std::optional<int64_t> &number = callee.numbers[i]) {
      arguments[i].type = SegopsIndex;
      arguments[i].data = &*number;
    } else {
      arguments[i] =
          describe(*frame.arguments.items[next++], function.arguments[i]);
    }
  }
  destinations.reserve(results.size());
  for (int64_t i = 0; i < function.numResults; ++i)
    destinations.push_back(
        describe(*frame.results.items[i], function.results[i]));
  SegopsEnvironment environment{};
  environment.structSize = sizeof environment;
  chooseThreads(environment, /*prefersTorch=*/false);
  SegopsError *error = segopsInvokeInto(
      callee.function.module.get(), &function, &environment, arguments.data(),
      nullptr, function.numArguments, destinations.data(), results.data(),
      function.numResults);
  for (SegopsTensor &result : results)
    segopsReleaseTensor(&result);
  return error;
}

static xla::Error *handleCall(xla::CallFrame *frame) {
  if (xla::Extension *extension = frame->header.extensions;
      extension && extension->type == xla::kMetadataExtension) {
    xla::Metadata &metadata =
        *reinterpret_cast<xla::MetadataExtension *>(extension)->metadata;
    metadata.version = {{sizeof(xla::Version), nullptr},
                        xla::kMajorVersion,
                        xla::kMinorVersion};
    metadata.traits = 0;
    return nullptr;
  }
  auto fail = [&](int32_t code, const char *message) {
    xla::ErrorArguments error = {{sizeof error, nullptr}, message, code};
    return frame->api->createError(&error);
  };
  Callee *callee = findCallee(frame->attributes);
  if (!callee ||
      frame->arguments.count !=
          std::ranges::count(callee->numbers, std::optional<int64_t>()) ||
      frame->results.count != callee->function.function->numResults)
    return fail(xla::kInvalidArgument,
                "segops: this call was not traced in this process");
  SegopsError *error = invoke(*callee, *frame);
  if (!error)
    return nullptr;
  xla::Error *converted =
      fail(error->kind == SegopsOutOfMemory ? xla::kResourceExhausted
                                            : xla::kInvalidArgument,
           error->message);
  segopsReleaseError(error);
  return converted;
}

void segops::python::bindXLA(nb::module_ &module) {
  module.attr("XLA_HANDLER") =
      nb::capsule(reinterpret_cast<void *>(handleCall));
  module.def("register_for_xla", [](const std::string &key,
                                    const Function &function, Numbers numbers) {
    numbers.resize(function.function->numArguments);
    Registry &registry = getRegistry();
    std::scoped_lock lock(registry.mutex);
    registry.callees.try_emplace(key, function, std::move(numbers));
  });
}
