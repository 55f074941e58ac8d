//===- Function.cpp - Calling a compiled entry point ----------------------===//

#include "segops/Runtime/Function.h"

#include "Call.h"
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

static bool holdsStrings(const ElementType &element) {
  return element.kind == Kind::String;
}

/// What is wrong with `tensor` as the argument for `parameter`, if anything.
/// The values of string offsets are left to the generated code.
static std::optional<std::string> findFault(const Tensor &tensor,
                                            const Parameter &parameter) {
  auto fits = [](int64_t found, int64_t expected) {
    return expected == kDynamicSize || found == expected;
  };
  if (tensor.element != parameter.element() ||
      !std::ranges::equal(tensor.sizes, parameter.sizes, fits))
    return "expected " + formatType(parameter.element(), parameter.sizes) +
           ", but found " + formatType(tensor.element, tensor.sizes);

  bool strings = holdsStrings(tensor.element);
  constexpr int64_t kOffsetSize = sizeof(int64_t);
  std::optional<int64_t> bytes =
      getByteSize(strings ? kOffsetSize : tensor.element.size, tensor.sizes);
  if (bytes != (strings ? tensor.offsets.size - kOffsetSize : tensor.data.size))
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
      return Message{"", "argument #" + std::to_string(i) + ": " + *fault};
  }
  return std::nullopt;
}

namespace {
/// The buffers that an entry point takes.
class ArgumentList {
public:
  ArgumentList(const Environment &environment, std::vector<Buffer> updated,
               size_t numTensors)
      : environment(environment), updated(std::move(updated)) {
    lengths.reserve(kBuffersPerStrings * numTensors);
  }

  /// Fails if memory runs out.
  bool add(const Tensor &tensor, bool tied) {
    if (tied) {
      list.push_back({tensor.data.data(), tensor.sizes.data()});
      return true;
    }
    if (!holdsStrings(tensor.element))
      return addInput(tensor.data, tensor.sizes.data());
    list.push_back({const_cast<int64_t *>(tensor.sizes.data()),
                    keep(std::ssize(tensor.sizes))});
    return addInput(tensor.offsets, keep(tensor.getNumElements() + 1)) &&
           addInput(tensor.data, keep(tensor.data.size));
  }

  const Argument *data() const { return list.data(); }

private:
  const int64_t *keep(int64_t length) { return &lengths.emplace_back(length); }

  /// Generated code assumes that what it updates is not also an input.
  bool addInput(const Buffer &buffer, const int64_t *sizes) {
    std::byte *data = buffer.data();
    if (std::ranges::any_of(
            updated, [&](const Buffer &b) { return b.overlaps(buffer); })) {
      data = copies.emplace_back(environment.allocate(buffer.size)).data();
      if (!data)
        return false;
      std::copy_n(buffer.data(), buffer.size, data);
    }
    list.push_back({data, sizes});
    return true;
  }

  const Environment &environment;
  std::vector<Buffer> updated;
  std::vector<Buffer> copies;
  /// Reserved up front, so that pointers into it stay valid.
  std::vector<int64_t> lengths;
  std::vector<Argument> list;
};
} // namespace

static std::vector<Slot> makeSlots(const std::vector<Parameter> &results,
                                   std::span<const Tensor> arguments) {
  std::vector<Slot> slots;
  for (const Parameter &result : results) {
    slots.resize(slots.size() +
                 (holdsStrings(result.element()) ? kBuffersPerStrings : 1));
    if (result.isTied())
      slots.back().buffer = arguments[result.tiedTo].data;
  }
  return slots;
}

static std::vector<Tensor> takeResults(const std::vector<Parameter> &results,
                                       std::span<Slot> slots) {
  std::vector<Tensor> tensors;
  auto slot = slots.begin();
  for (const Parameter &result : results) {
    Tensor &tensor = tensors.emplace_back();
    tensor.element = result.element();
    if (holdsStrings(tensor.element)) {
      std::span<int64_t> sizes = (slot++)->buffer.as<int64_t>();
      tensor.sizes.assign(sizes.begin(), sizes.end());
      tensor.offsets = std::move((slot++)->buffer);
    } else {
      tensor.sizes = std::move(slot->sizes);
    }
    tensor.data = std::move((slot++)->buffer);
  }
  return tensors;
}

std::optional<Message> Function::call(const Environment &environment,
                                      std::span<const Tensor> arguments,
                                      std::vector<Tensor> &results) const {
  if (std::optional<Message> fault =
          checkArguments(signature.arguments, arguments))
    return fault;

  std::vector<Buffer> updated, locked;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (signature.arguments[i].isTied())
      updated.push_back(arguments[i].data);
    if (signature.arguments[i].locked)
      locked.push_back(arguments[i].data);
  }
  UpdateLock lock(std::move(locked));

  ArgumentList list(environment, std::move(updated), arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    if (!list.add(arguments[i], signature.arguments[i].isTied()))
      return Message{"", "out of memory for a copy of argument #" +
                             std::to_string(i) +
                             ", which overlaps one that is updated in place"};

  Call call(environment, makeSlots(signature.results, arguments));
  Frame frame(call);
  entry(&frame, list.data());
  if (frame.failed)
    return std::move(frame.error);
  if (environment.trace)
    call.traceMemory();
  results = takeResults(signature.results, call.slots);
  return std::nullopt;
}
