//===- API.h - TensorFlow's C API, as the process has it --------*- C++ -*-===//
//
// The functions are looked up as the library loads. To link them would fix the
// library that has each, which differs between releases, and in a server.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_PYTHON_TENSORFLOW_API_H
#define SEGOPS_PYTHON_TENSORFLOW_API_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace segops::tensorflow {

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size,
// bugprone-macro-parentheses): these are TensorFlow's names and types.
struct TF_KernelBuilder;
struct TF_OpDefinitionBuilder;
struct TF_OpKernelConstruction;
struct TF_OpKernelContext;
struct TF_ShapeInferenceContext;
struct TF_Status;
struct TF_Tensor;
struct TF_VariableInputLockHolder;

/// An element of a tensor of strings. Only its size is relied on.
struct TF_TString {
  uint64_t words[3];
};

enum TF_Code : unsigned {
#define SEGOPS_TF_CODE(name, value) name = value,
#include "API.def"
};

enum TF_DataType : unsigned {
#define SEGOPS_TF_TYPE(name, value, segopsType) name = value,
#include "API.def"
};

#define SEGOPS_TF_FUNCTION(name, type) inline std::add_pointer_t<type> name;
#include "API.def"
// NOLINTEND(readability-identifier-naming, performance-enum-size,
// bugprone-macro-parentheses)

/// The address of a function of the TensorFlow in this process, or null.
void *findSymbol(const char *name);

/// Sets all the functions. Returns the name of one that is missing, or null.
const char *loadFunctions();

/// Calls the function that `Release` points to by then.
template <auto &Release>
struct Releaser {
  void operator()(auto *object) const { Release(object); }
};
using Tensor = std::unique_ptr<TF_Tensor, Releaser<TF_DeleteTensor>>;

class Status {
public:
  TF_Status *get() const { return status.get(); }
  bool isOk() const { return TF_GetCode(get()) == TF_OK; }
  /// Returns false, as a function that has failed does.
  bool fail(const char *message, TF_Code code = TF_INVALID_ARGUMENT) {
    TF_SetStatus(get(), code, message);
    return false;
  }

private:
  std::unique_ptr<TF_Status, Releaser<TF_DeleteStatus>> status{TF_NewStatus()};
};

} // namespace segops::tensorflow

#endif // SEGOPS_PYTHON_TENSORFLOW_API_H
