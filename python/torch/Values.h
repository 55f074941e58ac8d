//===- Values.h - The values on the stack of PyTorch's op -------*- C++ -*-===//
//
// An op owns its arguments, and gives up its results. A failure is a
// `std::runtime_error`.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_PYTHON_TORCH_VALUES_H
#define SEGOPS_PYTHON_TORCH_VALUES_H

#include "API.h"

#include "segops-c/Runtime.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace segops::pytorch {

struct TensorDeleter {
  void operator()(AtenTensorOpaque *tensor) const {
    aoti_torch_delete_tensor_object(tensor);
  }
};
/// Null stands for `None`.
using Tensor = std::unique_ptr<AtenTensorOpaque, TensorDeleter>;

std::string takeString(uint64_t value);
std::vector<int64_t> takeIntegers(uint64_t value);
/// A `Tensor[]`, and a `Tensor?[]`.
std::vector<Tensor> takeTensors(uint64_t value);
std::vector<Tensor> takeOptionalTensors(uint64_t value);
uint64_t giveTensors(std::vector<Tensor> tensors);

/// A dense one on the CPU, of a `SegopsType`.
Tensor makeTensor(int64_t type, std::span<const int64_t> sizes);
Tensor makeCopy(const SegopsTensor &result);

/// Both last as long as the tensor.
SegopsTensor getView(const Tensor &tensor);
const int64_t *getStrides(const Tensor &tensor);

} // namespace segops::pytorch

#endif // SEGOPS_PYTHON_TORCH_VALUES_H
