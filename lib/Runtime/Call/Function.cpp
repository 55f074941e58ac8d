//===- Function.cpp - Calling a compiled entry point ----------------------===//

#include "Function.h"

#include "ArgumentList.h"
#include "Call.h"
#include "Destinations.h"
#include "Runtime/CUDA/DeviceCall.h"
#include "UpdateLock.h"

#include <algorithm>
#include <numeric>

using namespace mlir::segops;
using namespace mlir::segops::runtime;

int64_t Tensor::getNumElements() const {
  return std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

std::string_view Tensor::getString(int64_t i) const {
  std::span<const int64_t> at = offsets.as<const int64_t>();
  return {data.as<const char>().data() + at[i],
          static_cast<size_t>(at[i + 1] - at[i])};
}

std::string runtime::formatType(const ElementType &element,
                                std::span<const int64_t> sizes) {
  std::string text = "tensor<";
  for (int64_t size : sizes)
    text += (size == kDynamicSize ? "?" : std::to_string(size)) + "x";
  return text.append(element.name) + ">";
}

bool runtime::hasType(const Tensor &tensor, const Parameter &parameter) {
  auto fits = [](int64_t found, int64_t expected) {
    return expected == kDynamicSize || found == expected;
  };
  return tensor.element == parameter.element() &&
         std::ranges::equal(tensor.sizes, parameter.sizes, fits);
}

static bool holdsStrings(const ElementType &element) {
  return element.kind == Kind::String;
}

/// What is wrong with `tensor` as the argument for `parameter`, if anything.
/// The values of string offsets are left to the generated code.
static std::optional<std::string> findFault(const Tensor &tensor,
                                            const Parameter &parameter) {
  if (!hasType(tensor, parameter))
    return "expected " + formatType(parameter.element(), parameter.sizes) +
           ", but found " + formatType(tensor.element, tensor.sizes);

  bool strings = holdsStrings(tensor.element);
  constexpr int64_t kOffsetSize = sizeof(int64_t);
  std::optional<int64_t> bytes =
      getByteSize(strings ? kOffsetSize : tensor.element.size, tensor.sizes);
  if (tensor.strides.empty() &&
      bytes != (strings ? tensor.offsets.size - kOffsetSize : tensor.data.size))
    return "its buffer does not have the size of a " +
           formatType(tensor.element, tensor.sizes);
  return std::nullopt;
}

static std::optional<Message>
checkArguments(const std::vector<Parameter> &parameters,
               std::span<const Tensor> arguments) {
  if (arguments.size() != parameters.size())
    return Message{"", "expected " + std::to_string(parameters.size()) +
                           " arguments, but found " +
                           std::to_string(arguments.size())};
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::optional<std::string> fault = findFault(arguments[i], parameters[i]);
    for (size_t j = 0; j < i && !fault; ++j)
      if (parameters[i].isTied() && parameters[j].isTied() &&
          arguments[i].data.overlaps(arguments[j].data))
        fault = "it overlaps argument #" + std::to_string(j) +
                ", and both are updated in place";
    if (fault)
      return Message{"", "argument #" + std::to_string(i) + ": " + *fault,
                     arguments[i].element == parameters[i].element()
                         ? SegopsBadValue
                         : SegopsBadType};
  }
  return std::nullopt;
}

/// Only a function of the CPU computes into `destinations`.
static std::vector<Slot> makeSlots(const std::vector<Parameter> &results,
                                   std::span<const Tensor> arguments,
                                   const ArgumentList &list,
                                   std::span<const Tensor> destinations) {
  std::vector<Slot> slots;
  for (size_t i = 0; i < results.size(); ++i) {
    const Parameter &result = results[i];
    Slot slot;
    slot.isReadOnly = holdsStrings(result.element());
    if (result.isTied())
      slot.buffer = list.getUpdated(result.tiedTo);
    if (result.isTied() && list.isSpaced(result.tiedTo))
      slot.strides = arguments[result.tiedTo].strides;
    if (!destinations.empty() && !destinations[i].data.onDevice)
      slot.destination = destinations[i].data;
    slots.insert(slots.end(), slot.isReadOnly ? kBuffersPerStrings : 1, slot);
  }
  return slots;
}

/// Fails if the sizes of strings cannot be fetched from the device.
static std::optional<std::vector<Tensor>>
takeResults(const std::vector<Parameter> &results, std::span<Slot> slots,
            std::span<const Tensor> arguments, Stream *stream) {
  std::vector<Tensor> tensors;
  auto slot = slots.begin();
  for (const Parameter &result : results) {
    Tensor &tensor = tensors.emplace_back();
    tensor.element = result.element();
    if (holdsStrings(tensor.element)) {
      Buffer shape = (slot++)->buffer;
      if (shape.onDevice)
        shape = stream->clone(shape, /*onDevice=*/false);
      if (!shape)
        return std::nullopt;
      tensor.sizes.assign(shape.as<int64_t>().begin(),
                          shape.as<int64_t>().end());
      tensor.offsets = std::move((slot++)->buffer);
    } else {
      tensor.sizes = std::move(slot->sizes);
    }
    tensor.data = std::move((slot++)->buffer);
    if (result.isTied())
      tensor = arguments[result.tiedTo];
  }
  return tensors;
}

/// Queues the copies that `environment` asks for. Fails if memory runs out.
static bool placeResults(const Environment &environment, Stream &stream,
                         const Signature &signature,
                         std::span<Tensor> tensors) {
  bool onDevice = environment.resultPlace == Place::Device;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (environment.resultPlace == Place::AsMade ||
        signature.results[i].isTied() ||
        (!environment.destinations.empty() && environment.destinations[i].data))
      continue;
    for (Buffer *buffer : {&tensors[i].data, &tensors[i].offsets}) {
      if (!*buffer || buffer->onDevice == onDevice)
        continue;
      Buffer copy = onDevice ? stream.allocate(buffer->size)
                             : environment.makeBuffer(buffer->size);
      if (!copy) {
        // Earlier copies must not outlive their buffers.
        stream.wait();
        return false;
      }
      stream.copy(copy, *buffer);
      *buffer = std::move(copy);
    }
  }
  return true;
}

/// `device` is null for a function of the CPU.
static std::optional<Message> run(const Function &function,
                                  const Environment &environment,
                                  DeviceCall *device,
                                  std::span<const Tensor> arguments,
                                  std::vector<Tensor> &results) {
  const Signature &signature = function.signature;
  Stream *stream = device ? &device->stream : nullptr;
  ArgumentList list(environment, signature, arguments, stream);
  if (list.getError())
    return list.getError();

  std::span<const Tensor> destinations = environment.destinations;
  Call call(environment,
            makeSlots(signature.results, arguments, list,
                      device ? destinations.first(0) : destinations),
            device);
  Frame frame(call);
  function.entry(&frame, list.data());
  // A kernel's error comes first: it was launched before the host met its own.
  std::optional<Message> error = device ? device->settle() : std::nullopt;
  if (frame.failed && (!error || error->text == frame.error.text))
    return std::move(frame.error);
  if (error)
    return error;
  if (environment.trace)
    call.traceMemory();

  std::optional<std::vector<Tensor>> tensors =
      takeResults(signature.results, call.slots, arguments, stream);
  if (device &&
      (!tensors || !placeResults(environment, *stream, signature, *tensors)))
    return device->getFault().value_or(
        Message{"", "out of memory for a copy of a result", SegopsOutOfMemory});
  if (device)
    error = device->settle();
  if (!error)
    error = fillDestinations(*tensors, destinations, stream);
  if (!error)
    list.writeBack();
  if (device && !error)
    error = device->settle();
  if (device && environment.trace)
    call.trace({"", std::to_string(stream->numLaunches) + " launches, " +
                        std::to_string(stream->numAllocations) +
                        " allocations, " + std::to_string(stream->numWaits) +
                        " waits, " + std::to_string(stream->numCopies) +
                        " copies"});
  if (!error)
    results = std::move(*tensors);
  return error;
}

std::optional<Message> Function::call(const Environment &environment,
                                      std::span<const Tensor> arguments,
                                      std::vector<Tensor> &results) const {
  if (std::optional<Message> fault =
          checkArguments(signature.arguments, arguments))
    return fault;
  if (std::optional<Message> fault =
          checkDestinations(signature, arguments, environment.destinations))
    return fault;
  std::vector<Buffer> locked;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (signature.arguments[i].locked)
      locked.push_back(arguments[i].data);
  if (!locked.empty() && environment.stream)
    environment.stream->requireWait();
  UpdateLock lock(std::move(locked));
  DeviceProgram *kernels =
      environment.program ? environment.program : program.get();
  if (!kernels)
    return run(*this, environment, nullptr, arguments, results);

  std::optional<Stream> own;
  DeviceCall device(*kernels, environment.stream
                                  ? *environment.stream
                                  : own.emplace(*kernels->device));
  return run(*this, environment, &device, arguments, results);
}
