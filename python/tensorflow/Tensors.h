//===- Tensors.h - An op's inputs and outputs as segops' --------*- C++ -*-===//

#ifndef SEGOPS_PYTHON_TENSORFLOW_TENSORS_H
#define SEGOPS_PYTHON_TENSORFLOW_TENSORS_H

#include "API.h"

#include "segops-c/Runtime.h"

#include <vector>

namespace segops::tensorflow {

/// The arguments of one call. While this lives, their variables are locked: for
/// the call alone if it updates any, and otherwise against writers.
class Arguments {
public:
  /// Sets `status` if it fails.
  Arguments(TF_OpKernelContext *context, const SegopsFunction &function,
            Status &status);

  std::vector<SegopsTensor> tensors;

private:
  struct Storage {
    Tensor tensor;
    std::vector<int64_t> sizes;
    /// Strings are packed end to end.
    std::unique_ptr<int64_t[]> offsets;
    std::unique_ptr<char[]> bytes;
  };
  bool add(Tensor tensor, bool isVariable, Status &status);

  /// It comes first, so that no tensor of a variable outlives it.
  std::unique_ptr<TF_VariableInputLockHolder,
                  Releaser<TF_ReleaseVariableInputLockHolder>>
      locks;
  std::vector<Storage> storage;
};

/// Hands over `result`, which is then empty, or copies it if it holds strings.
bool setOutput(TF_OpKernelContext *context, int number, SegopsTensor &result,
               Status &status);

} // namespace segops::tensorflow

#endif // SEGOPS_PYTHON_TENSORFLOW_TENSORS_H
