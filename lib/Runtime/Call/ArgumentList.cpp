//===- ArgumentList.cpp - The buffers that an entry point takes -----------===//

#include "ArgumentList.h"

#include "Runtime/CUDA/DeviceABI.h"
#include "Runtime/CUDA/Stream.h"
#include "Strides.h"

#include <algorithm>

using namespace mlir::segops::runtime;

ArgumentList::ArgumentList(const Environment &environment,
                           const Signature &signature,
                           std::span<const Tensor> tensors, Stream *stream)
    : environment(environment), signature(signature), tensors(tensors),
      stream(stream), updated(tensors.size()) {
  lengths.reserve(kBuffersPerStrings * tensors.size());
  list.reserve(kBuffersPerStrings * tensors.size());
  for (size_t i = 0; i < tensors.size() && !error; ++i) {
    const Tensor &tensor = tensors[i];
    if (tensor.element.kind != Kind::String) {
      Buffer placed = addNumbers(i);
      if (signature.arguments[i].isTied())
        updated[i] = std::move(placed);
      continue;
    }
    int64_t rank = std::ssize(tensor.sizes);
    add(Buffer::borrow(tensor.sizes.data(), rank * sizeof(int64_t)), keep(rank),
        i);
    add(tensor.offsets, keep(tensor.getNumElements() + 1), i);
    add(tensor.data, keep(tensor.data.size), i);
  }
}

bool ArgumentList::overlapsUpdated(const Buffer &buffer,
                                   size_t argument) const {
  for (size_t i = 0; i < tensors.size(); ++i)
    if (i != argument && signature.arguments[i].isTied() &&
        tensors[i].data.overlaps(buffer))
      return true;
  return false;
}

bool ArgumentList::isSpaced(size_t argument) const {
  const Tensor &tensor = tensors[argument];
  return !stream && !tensor.strides.empty() &&
         signature.arguments[argument].hasSpacedRows &&
         hasSpacedRows(tensor.sizes, tensor.strides) &&
         !overlapsUpdated(tensor.data, argument);
}

Buffer ArgumentList::addNumbers(size_t argument) {
  const Tensor &tensor = tensors[argument];
  const Parameter &parameter = signature.arguments[argument];
  const int64_t *sizes = tensor.sizes.data();
  if (parameter.hasSpacedRows) {
    std::vector<int64_t> &layout = layouts.emplace_back(tensor.sizes);
    layout.push_back(isSpaced(argument)
                         ? tensor.strides.front()
                         : getDenseStrides(tensor.sizes).front());
    sizes = layout.data();
  }
  if (tensor.strides.empty() || isSpaced(argument))
    return add(tensor.data, sizes, argument);

  Buffer dense =
      environment.makeBuffer(tensor.getNumElements() * tensor.element.size);
  if (!dense) {
    error = {"",
             "out of memory for a dense copy of argument #" +
                 std::to_string(argument),
             SegopsOutOfMemory};
    return {};
  }
  copyStrided(dense.data(), getDenseStrides(tensor.sizes),
              tensor.data.data() + tensor.origin, tensor.strides,
              tensor.element.size, tensor.sizes);
  copies.push_back(dense);
  if (parameter.isTied())
    packed.emplace_back(argument, dense);
  return add(dense, sizes, argument);
}

Buffer ArgumentList::add(const Buffer &buffer, const int64_t *sizes,
                         size_t argument) {
  bool onDevice = signature.wantsOnDevice(std::ssize(list));
  bool overlaps = overlapsUpdated(buffer, argument);
  bool isMisaligned =
      onDevice && !signature.arguments[argument].hasSpacedRows &&
      reinterpret_cast<uintptr_t>(buffer.data()) % kDeviceAlignment != 0;

  Buffer placed = buffer;
  if (buffer.onDevice && !stream) {
    error = {"", "argument #" + std::to_string(argument) +
                     " is on a device, but the function is for the CPU"};
  } else if (buffer.onDevice != onDevice || isMisaligned || overlaps) {
    if (onDevice || buffer.onDevice) {
      placed = stream->clone(buffer, onDevice);
    } else {
      placed = environment.makeBuffer(buffer.size);
      if (placed)
        std::copy_n(buffer.data(), buffer.size, placed.data());
    }
    if (stream && stream->getFault())
      error = {"", stream->getFault().text, SegopsBadDevice};
    else if (!placed)
      error = {"",
               "out of memory for a copy of argument #" +
                   std::to_string(argument) +
                   (overlaps   ? ", which overlaps one that is updated in place"
                    : onDevice ? " on the device"
                               : " on the host"),
               SegopsOutOfMemory};
    copies.push_back(placed);
  }
  list.push_back({placed.data(), sizes});
  return placed;
}

void ArgumentList::writeBack() const {
  for (size_t i = 0; i < tensors.size(); ++i)
    if (updated[i] && tensors[i].strides.empty() &&
        updated[i].data() != tensors[i].data.data())
      stream->copy(tensors[i].data, updated[i]);
  for (const auto &[argument, dense] : packed) {
    if (updated[argument].data() != dense.data()) {
      stream->copy(dense, updated[argument]);
      stream->wait();
      if (stream->getFault())
        return;
    }
    const Tensor &tensor = tensors[argument];
    copyStrided(tensor.data.data() + tensor.origin, tensor.strides,
                dense.data(), getDenseStrides(tensor.sizes),
                tensor.element.size, tensor.sizes);
  }
}
