//===- Tensors.h - Making the runner's tensors ------------------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SEGOPS_RUN_TENSORS_H
#define SEGOPS_TOOLS_SEGOPS_RUN_TENSORS_H

#include "../Support/Support.h"

#include "Runtime/CUDA/Stream.h"
#include "Runtime/Call/Function.h"

namespace mlir::segops::runner {

using namespace tools;
using runtime::ElementType;
using runtime::Kind;
using runtime::Parameter;
using runtime::Tensor;

/// An uninitialised tensor of numbers.
Expected<Tensor> makeTensor(const ElementType &element,
                            std::vector<int64_t> sizes);

/// Copies `buffer` into a new one, on the device or on the host.
Error transfer(runtime::Stream &stream, runtime::Buffer &buffer, bool toDevice);

/// Brings to the host what `tensors` have on `device`.
Error fetch(runtime::Device &device, MutableArrayRef<Tensor> tensors);

/// Collects strings for a tensor.
class StringsBuilder {
public:
  void add(StringRef string) {
    bytes += string;
    offsets.push_back(std::ssize(bytes));
  }
  int64_t size() const { return std::ssize(offsets) - 1; }
  Expected<Tensor> build(std::vector<int64_t> sizes) const;

private:
  std::string bytes;
  std::vector<int64_t> offsets = {0};
};

} // namespace mlir::segops::runner

#endif // SEGOPS_TOOLS_SEGOPS_RUN_TENSORS_H
