//===- Tensors.cpp - Making the runner's tensors --------------------------===//

#include "Tensors.h"

using namespace mlir::segops;
using namespace mlir::segops::runner;

Expected<Tensor> runner::makeTensor(const ElementType &element,
                                    std::vector<int64_t> sizes) {
  std::optional<int64_t> bytes = runtime::getByteSize(element.size, sizes);
  runtime::Buffer data = bytes ? runtime::allocate(*bytes) : runtime::Buffer();
  if (!data)
    return makeError("not enough memory for a {0}",
                     runtime::formatType(element, sizes));
  return Tensor{element, std::move(sizes), std::move(data), {}};
}

Error runner::transfer(runtime::Stream &stream, runtime::Buffer &buffer,
                       bool toDevice) {
  runtime::Buffer copy = stream.clone(buffer, toDevice);
  if (stream.getFault())
    return makeError("{0}", stream.getFault().text);
  if (!copy)
    return makeError("not enough memory on the {0} for {1} bytes",
                     toDevice ? "device" : "host", buffer.size);
  buffer = std::move(copy);
  return Error::success();
}

Error runner::fetch(runtime::Device &device,
                    mlir::MutableArrayRef<Tensor> tensors) {
  runtime::Stream stream(device);
  for (Tensor &tensor : tensors)
    for (runtime::Buffer *buffer : {&tensor.data, &tensor.offsets})
      if (buffer->onDevice)
        if (Error error = transfer(stream, *buffer, /*toDevice=*/false))
          return error;
  return Error::success();
}

Expected<Tensor> StringsBuilder::build(std::vector<int64_t> sizes) const {
  Tensor tensor = {runtime::getElementType("!segops.string"), std::move(sizes),
                   runtime::allocate(std::ssize(bytes)),
                   runtime::allocate(std::ssize(offsets) * 8)};
  if (!tensor.data || !tensor.offsets)
    return makeError("not enough memory for {0} strings", size());
  llvm::copy(bytes, tensor.data.as<char>().begin());
  llvm::copy(offsets, tensor.offsets.as<int64_t>().begin());
  return tensor;
}
