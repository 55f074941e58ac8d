//===- Invoke.cpp - A call from C -----------------------------------------===//

#include "Invoke.h"

#include "Runtime/Call/Strides.h"

using namespace mlir::segops;
using namespace mlir::segops::runtime;

namespace {
class CallersPool final : public Executor {
public:
  explicit CallersPool(const SegopsEnvironment &given) : given(given) {}

  int getNumThreads() const override {
    return given.numThreads > 0 ? static_cast<int>(given.numThreads)
                                : ThreadPool().getNumThreads();
  }

  void run(int64_t numTasks, const Body &body) override {
    auto task = [](void *closure, int64_t i) {
      (*static_cast<Body *>(closure))(i);
    };
    if (numTasks > 0)
      given.parallelFor(given.pool, numTasks, task, const_cast<Body *>(&body));
  }

private:
  const SegopsEnvironment &given;
};
} // namespace

static Buffer allocateFrom(const SegopsEnvironment &given, int64_t size) {
  size_t rounded =
      (static_cast<size_t>(std::max<int64_t>(size, 1)) + kAlignment - 1) /
      kAlignment * kAlignment;
  void *data = given.allocate(given.allocator, rounded, kAlignment);
  if (!data)
    return {};
  auto release = [deallocate = given.deallocate, allocator = given.allocator,
                  rounded](std::byte *block) {
    deallocate(allocator, block, rounded);
  };
  return {{static_cast<std::byte *>(data), release}, size};
}

static StreamOptions getStreamOptions(const SegopsEnvironment &given) {
  StreamOptions options = {.external = static_cast<cuda::Stream>(given.stream),
                           .defersErrors = given.deferErrors != 0};
  if (given.allocateOnDevice)
    options.allocate = [&given](int64_t size) -> Buffer {
      void *data = given.allocateOnDevice(given.deviceAllocator, size);
      if (!data)
        return {};
      auto release = [deallocate = given.deallocateOnDevice,
                      allocator = given.deviceAllocator,
                      size](std::byte *block) {
        deallocate(allocator, block, size);
      };
      return {
          {static_cast<std::byte *>(data), release}, size, /*onDevice=*/true};
    };
  return options;
}

/// Returns what is wrong with `given`, beyond what `Function::call` finds.
static std::optional<Message> importTensor(const SegopsTensor &given,
                                           const Parameter &parameter,
                                           Tensor &tensor) {
  if (static_cast<size_t>(given.type) >= kElementTypes.size())
    return Message{"", "there is no type " + std::to_string(given.type),
                   SegopsBadType};
  if (given.rank < 0 || given.rank > kMaxRank ||
      (given.rank > 0 && !given.sizes))
    return Message{"", "its rank is not in [0, 64], or it has no sizes"};
  if (parameter.isTied() && (given.flags & SegopsReadOnly))
    return Message{"", "it is read-only, but the function updates it in place"};
  auto isWord = [](int64_t code) {
    return code == SegopsI64 || code == SegopsIndex;
  };
  tensor.element = isWord(given.type) && isWord(parameter.elementCode)
                       ? parameter.element()
                       : kElementTypes[given.type];
  tensor.sizes.assign(given.sizes, given.sizes + given.rank);

  bool strings = given.type == SegopsString;
  std::optional<int64_t> bytes =
      getByteSize(strings ? 8 : tensor.element.size, tensor.sizes);
  if (!bytes || *bytes > INT64_MAX - 8 || (strings && given.numBytes < 0))
    return Message{"", "a size is negative or too large"};
  bool onDevice = given.flags & SegopsOnDevice;
  tensor.data =
      Buffer::borrow(given.data, strings ? given.numBytes : *bytes, onDevice);
  if (strings)
    tensor.offsets = Buffer::borrow(given.offsets, *bytes + 8, onDevice);
  auto isSound = [](const Buffer &buffer, int64_t alignment) {
    return buffer.size == 0 ||
           (buffer &&
            reinterpret_cast<uintptr_t>(buffer.data()) % alignment == 0);
  };
  if (!isSound(tensor.data,
               tensor.element.size /
                   (tensor.element.kind == Kind::Complex ? 2 : 1)) ||
      !isSound(tensor.offsets, 8))
    return Message{"", "its memory is null, or not aligned to its elements"};
  return std::nullopt;
}

/// Gives `tensor`, which was imported as dense, the caller's strides.
static std::optional<Message> importStrides(const int64_t *given,
                                            const Parameter &parameter,
                                            Tensor &tensor) {
  if (!given || tensor.getNumElements() == 0)
    return std::nullopt;
  Sizes strides(given, tensor.sizes.size());
  if (isDense(tensor.sizes, strides))
    return std::nullopt;
  if (tensor.data.onDevice || tensor.element.kind == Kind::String)
    return Message{"", "it is strided, which only numbers on the host can be",
                   SegopsBadType};
  std::optional<Extent> extent =
      getExtent(tensor.element.size, tensor.sizes, strides);
  if (!extent)
    return Message{"", "a stride is too large"};
  if (parameter.isTied() && !areElementsApart(tensor.sizes, strides))
    return Message{"", "it is updated in place, but its elements share memory"};
  tensor.data = Buffer::borrow(tensor.data.data() + extent->begin,
                               extent->end - extent->begin);
  tensor.strides.assign(strides.begin(), strides.end());
  tensor.origin = -extent->begin;
  return std::nullopt;
}

static std::optional<Message> importDestination(const SegopsTensor &given,
                                                const Parameter &result,
                                                Tensor &tensor) {
  if (!given.data)
    return std::nullopt;
  if (given.flags & SegopsReadOnly)
    return Message{"", "it is read-only"};
  return importTensor(given, result, tensor);
}

static SegopsTensor exportTensor(Tensor tensor, const Parameter &parameter) {
  auto *owner = new Tensor(std::move(tensor));
  return {static_cast<int32_t>(parameter.elementCode),
          owner->data.onDevice ? uint32_t{SegopsOnDevice} : 0,
          std::ssize(owner->sizes),
          owner->sizes.data(),
          owner->data.data() + owner->origin,
          owner->offsets.as<int64_t>().data(),
          owner->data.size,
          owner,
          [](void *self) { delete static_cast<Tensor *>(self); }};
}

static std::optional<Message>
call(const ExportedFunction &function, const SegopsEnvironment &given,
     std::span<const SegopsTensor> arguments, const int64_t *const *strides,
     const SegopsTensor *givenDestinations, std::span<SegopsTensor> results) {
  if (given.numThreads < 0 || given.numThreads > ThreadPool::kMaxThreads)
    return Message{"", "the number of threads, " +
                           std::to_string(given.numThreads) +
                           ", is not in [0, 1024]"};
  if (!given.allocate != !given.deallocate ||
      !given.allocateOnDevice != !given.deallocateOnDevice)
    return Message{"", "an allocator needs both of its functions",
                   SegopsBadType};
  if (given.allocateOnDevice && !given.stream)
    return Message{"", "an allocator of device memory needs a stream",
                   SegopsBadType};
  const Signature &signature = function.entry->signature;
  std::vector<Tensor> inputs(arguments.size()), outputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Parameter &parameter = signature.arguments[i];
    std::optional<Message> fault =
        importTensor(arguments[i], parameter, inputs[i]);
    if (!fault && strides)
      fault = importStrides(strides[i], parameter, inputs[i]);
    if (fault)
      return Message{"", "argument #" + std::to_string(i) + ": " + fault->text,
                     fault->kind};
  }
  std::vector<Tensor> destinations(givenDestinations ? results.size() : 0);
  for (size_t i = 0; i < destinations.size(); ++i)
    if (std::optional<Message> fault = importDestination(
            givenDestinations[i], signature.results[i], destinations[i]))
      return Message{"",
                     "the destination of result #" + std::to_string(i) + ": " +
                         fault->text,
                     fault->kind};

  CallersPool callersPool(given);
  ThreadPool ownPool(static_cast<int>(given.numThreads));
  Environment environment{
      given.parallelFor ? static_cast<Executor &>(callersPool) : ownPool};
  environment.destinations = destinations;
  if (given.allocate)
    environment.allocate = [&](int64_t size) {
      return allocateFrom(given, size);
    };
  std::shared_ptr<DeviceProgram> program;
  if (Fault fault = function.module->getProgram(given.device, program))
    return Message{"", fault.text, SegopsBadDevice};
  std::optional<Stream> stream;
  if (program) {
    environment.program = program.get();
    environment.stream =
        &stream.emplace(*program->device, getStreamOptions(given));
    environment.resultPlace =
        given.resultsOnDevice ? Place::Device : Place::Host;
  }
  if (std::optional<Message> error =
          function.entry->call(environment, inputs, outputs))
    return error;
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = exportTensor(std::move(outputs[i]), signature.results[i]);
  return std::nullopt;
}

SegopsError *runtime::invoke(const SegopsFunction *function,
                             const SegopsEnvironment *environment,
                             const SegopsTensor *arguments,
                             int64_t numArguments, SegopsTensor *results,
                             int64_t numResults) {
  return invokeInto(function, environment, arguments, /*strides=*/nullptr,
                    numArguments, /*destinations=*/nullptr, results,
                    numResults);
}

SegopsError *runtime::invokeInto(const SegopsFunction *base,
                                 const SegopsEnvironment *environment,
                                 const SegopsTensor *arguments,
                                 const int64_t *const *strides,
                                 int64_t numArguments,
                                 const SegopsTensor *destinations,
                                 SegopsTensor *results, int64_t numResults) {
  const auto &function = *static_cast<const ExportedFunction *>(base);
  auto count = [](const void *array, int64_t length) {
    return array ? length : 0;
  };
  std::optional<Message> error;
  if (count(arguments, numArguments) != function.numArguments ||
      count(results, numResults) != function.numResults)
    error = {"",
             "expected " + std::to_string(function.numArguments) +
                 " arguments and " + std::to_string(function.numResults) +
                 " results, but found " +
                 std::to_string(count(arguments, numArguments)) + " and " +
                 std::to_string(count(results, numResults)),
             SegopsBadType};
  else
    error = call(function, importStruct(environment),
                 std::span(arguments, function.numArguments), strides,
                 destinations, std::span(results, function.numResults));
  if (!error)
    return nullptr;
  if (error->where.empty())
    error->where = function.entry->where;
  return exportError(std::move(*error));
}
