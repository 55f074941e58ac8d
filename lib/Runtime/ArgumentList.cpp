//===- ArgumentList.cpp - The buffers that an entry point takes -----------===//

#include "ArgumentList.h"

#include "Runtime/Device.h"
#include "Runtime/DeviceABI.h"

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
      Buffer placed = add(tensor.data, tensor.sizes.data(), i);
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

Buffer ArgumentList::add(const Buffer &buffer, const int64_t *sizes,
                         size_t argument) {
  bool onDevice = signature.wantsOnDevice(std::ssize(list));
  bool overlaps = false;
  for (size_t i = 0; i < tensors.size(); ++i)
    overlaps |= i != argument && signature.arguments[i].isTied() &&
                tensors[i].data.overlaps(buffer);
  bool isMisaligned =
      onDevice &&
      reinterpret_cast<uintptr_t>(buffer.data()) % kDeviceAlignment != 0;

  Buffer placed = buffer;
  if (buffer.onDevice && !stream) {
    error = {"", "argument #" + std::to_string(argument) +
                     " is on a device, but the function is for the CPU"};
  } else if (buffer.onDevice != onDevice || isMisaligned || overlaps) {
    if (onDevice || buffer.onDevice) {
      placed = stream->clone(buffer, onDevice);
    } else {
      placed = environment.allocate(buffer.size);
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
    if (updated[i] && updated[i].data() != tensors[i].data.data())
      stream->copy(tensors[i].data, updated[i]);
}
