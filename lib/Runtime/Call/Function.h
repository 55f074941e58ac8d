//===- Function.h - Calling a compiled entry point --------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_FUNCTION_H
#define SEGOPS_LIB_RUNTIME_CALL_FUNCTION_H

#include "ABI.h"
#include "Runtime/System/Memory.h"
#include "Runtime/System/ThreadPool.h"
#include "Signature.h"

#include "segops-c/Runtime.h"

#include <string>
#include <vector>

namespace mlir::segops::runtime {

class DeviceProgram;
class Stream;

/// A row-major array. String `i` is `data` from `offsets[i]` up to
/// `offsets[i + 1]`; other element types have no offsets.
struct Tensor {
  ElementType element;
  std::vector<int64_t> sizes;
  Buffer data;
  Buffer offsets;
  /// Empty if the array is dense. Otherwise `data` is all that it spans, and
  /// its first element is `origin` bytes into that.
  std::vector<int64_t> strides = {};
  int64_t origin = 0;

  int64_t getNumElements() const;
  std::string_view getString(int64_t i) const;
};

/// Whether `tensor` has the elements, rank and static sizes of `parameter`.
bool hasType(const Tensor &tensor, const Parameter &parameter);

/// As in `tensor<2x?xf32>`.
std::string formatType(const ElementType &element,
                       std::span<const int64_t> sizes);

/// A message about the op at `where`, which is empty for the call as a whole.
struct Message {
  std::string where;
  std::string text;
  SegopsErrorKind kind = SegopsBadValue;
};

enum class Place : uint8_t { AsMade, Host, Device };

/// What a call may use. The callbacks can be called from any of its threads,
/// but from only one at a time.
struct Environment {
  Buffer makeBuffer(int64_t size) const {
    return allocate ? allocate(size) : runtime::allocate(size);
  }

  Executor &pool;
  /// If set, takes the place of `runtime::allocate`.
  std::function<Buffer(int64_t)> allocate = nullptr;
  /// If set, hears which strategies ran and how much memory they took.
  std::function<void(const Message &)> trace = nullptr;
  /// For a function of a device: the kernels and a stream of theirs to use
  /// instead of its own, and where to leave the results that are not tied.
  DeviceProgram *program = nullptr;
  Stream *stream = nullptr;
  Place resultPlace = Place::AsMade;
  /// If not empty, one for each result: the dense array to write it into, or
  /// one with null data.
  std::span<const Tensor> destinations = {};
};

struct Function {
  Signature signature;
  EntryFn entry;
  /// The kernels, if the function is for a device.
  std::shared_ptr<DeviceProgram> program = nullptr;

  /// Checks `arguments` against the signature and runs the function. Tied
  /// arguments are updated in place, and their results share their buffers.
  /// Returns the error if there is one, and then leaves `results` alone.
  ///
  /// For a device, arguments may be anywhere, and are copied where they are not
  /// as `signature` wants them. The call returns once the device has finished,
  /// unless its stream may leave work running.
  [[nodiscard]] std::optional<Message> call(const Environment &environment,
                                            std::span<const Tensor> arguments,
                                            std::vector<Tensor> &results) const;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_FUNCTION_H
