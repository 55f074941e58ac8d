//===- Tensors.cpp - An op's inputs and outputs as segops' ----------------===//

#include "Tensors.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

using namespace segops;
using namespace segops::tensorflow;

/// TensorFlow aborts on a shape of more dimensions.
static constexpr int64_t kHighestRank = 253;

/// A `SegopsType`, or -1.
static int32_t findType(TF_DataType type) {
  switch (type) {
#define SEGOPS_TF_TYPE(name, value, segopsType)                                \
  case name:                                                                   \
    return segopsType;
#include "API.def"
  }
  return -1;
}

static std::span<TF_TString> getStrings(const Tensor &tensor) {
  return {static_cast<TF_TString *>(TF_TensorData(tensor.get())),
          static_cast<size_t>(TF_TensorElementCount(tensor.get()))};
}

/// TensorFlow calls this if an earlier read still shares a variable's buffer.
static void copyVariable(TF_OpKernelContext *, TF_Tensor *from, TF_Tensor *to) {
  Tensor source(from), target(to);
  if (TF_TensorType(from) != TF_STRING) {
    std::copy_n(static_cast<const char *>(TF_TensorData(from)),
                TF_TensorByteSize(from),
                static_cast<char *>(TF_TensorData(to)));
    return;
  }
  TF_TString *next = getStrings(target).data();
  for (const TF_TString &each : getStrings(source))
    TF_StringCopy(next++, TF_StringGetDataPointer(&each),
                  TF_StringGetSize(&each));
}

Arguments::Arguments(TF_OpKernelContext *context,
                     const SegopsFunction &function, Status &status) {
  int count = TF_NumInputs(context);
  std::vector<int> variables;
  for (int number = 0; number < count; ++number)
    if (TF_InputDatatype(context, number) == TF_RESOURCE)
      variables.push_back(number);
  if (!variables.empty()) {
    bool updates = std::ranges::any_of(
        std::span(function.arguments, function.numArguments),
        [](const SegopsParameter &each) { return each.tiedTo >= 0; });
    TF_VariableInputLockHolder *holder = nullptr;
    TF_MaybeLockVariableInputMutexesInOrder(
        context, /*do_lock=*/updates, /*sparse=*/true, variables.data(),
        variables.size(), copyVariable, &holder, status.get());
    locks.reset(holder);
  }
  tensors.reserve(count);
  storage.reserve(count);
  for (int number = 0; number < count && status.isOk(); ++number) {
    TF_Tensor *tensor = nullptr;
    bool isVariable = std::ranges::binary_search(variables, number);
    if (isVariable)
      TF_GetInputTensorFromVariable(context, number, /*lock_held=*/true,
                                    /*isVariantType=*/false, /*sparse=*/true,
                                    copyVariable, &tensor, status.get());
    else
      TF_GetInput(context, number, &tensor, status.get());
    if (Tensor owned(tensor); status.isOk())
      add(std::move(owned), isVariable, status);
  }
}

bool Arguments::add(Tensor tensor, bool isVariable, Status &status) {
  Storage &own = storage.emplace_back(std::move(tensor));
  TF_Tensor *given = own.tensor.get();
  for (int dim = 0, rank = TF_NumDims(given); dim < rank; ++dim)
    own.sizes.push_back(TF_Dim(given, dim));
  SegopsTensor &view = tensors.emplace_back();
  view.type = findType(TF_TensorType(given));
  if (view.type < 0)
    return status.fail("an input has a type that segops lacks");
  view.flags = isVariable ? 0 : SegopsReadOnly;
  view.rank = std::ssize(own.sizes);
  view.sizes = own.sizes.data();
  view.data = TF_TensorData(given);
  if (view.type != SegopsString)
    return true;

  std::span<const TF_TString> strings = getStrings(own.tensor);
  own.offsets = std::make_unique_for_overwrite<int64_t[]>(strings.size() + 1);
  int64_t *offsets = own.offsets.get();
  offsets[0] = 0;
  for (size_t i = 0; i < strings.size(); ++i)
    offsets[i + 1] = offsets[i] + TF_StringGetSize(&strings[i]);
  view.numBytes = offsets[strings.size()];
  own.bytes = std::make_unique_for_overwrite<char[]>(view.numBytes);
  for (size_t i = 0; i < strings.size(); ++i)
    std::copy_n(TF_StringGetDataPointer(&strings[i]),
                offsets[i + 1] - offsets[i], own.bytes.get() + offsets[i]);
  view.offsets = offsets;
  view.data = own.bytes.get();
  return true;
}

bool tensorflow::setOutput(TF_OpKernelContext *context, int number,
                           SegopsTensor &result, Status &status) {
  TF_DataType type = TF_ExpectedOutputDataType(context, number);
  if (findType(type) != result.type)
    return status.fail("an output does not have the type of its result");
  if (result.rank > kHighestRank)
    return status.fail("a result has more dimensions than TensorFlow allows");
  int64_t count = std::reduce(result.sizes, result.sizes + result.rank,
                              int64_t{1}, std::multiplies());
  if (count > 0 && type != TF_STRING) {
    auto release = [](void *, size_t, void *owner) {
      std::unique_ptr<SegopsTensor> held(static_cast<SegopsTensor *>(owner));
      segopsReleaseTensor(held.get());
    };
    // TensorFlow may copy and release it at once, if it is not aligned.
    std::vector<int64_t> sizes(result.sizes, result.sizes + result.rank);
    auto *held = new SegopsTensor(result);
    result = {};
    Tensor output(TF_NewTensor(type, sizes.data(), held->rank, held->data,
                               count * TF_DataTypeSize(type), release, held));
    TF_SetOutput(context, number, output.get(), status.get());
    return status.isOk();
  }

  Tensor output(TF_AllocateOutput(context, number, type, result.sizes,
                                  result.rank, count * sizeof(TF_TString),
                                  status.get()));
  if (!status.isOk())
    return false;
  const int64_t *offset = result.offsets;
  for (TF_TString &each : getStrings(output)) {
    TF_StringCopy(&each, static_cast<const char *>(result.data) + offset[0],
                  offset[1] - offset[0]);
    ++offset;
  }
  return true;
}
