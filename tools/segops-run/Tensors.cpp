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
