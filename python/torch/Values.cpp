//===- Values.cpp - The values on the stack of PyTorch's op ---------------===//

#include "Values.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

using namespace segops;
using namespace segops::pytorch;

/// Pairs of PyTorch's number for a type and ours.
static std::span<const std::pair<int32_t, int32_t>> getTypes() {
  static const std::pair<int32_t, int32_t> types[] = {
#define SEGOPS_TORCH_TYPE(name, segopsType) {name(), segopsType},
#include "API.def"
  };
  return types;
}

std::string pytorch::takeString(uint64_t value) {
  auto *handle = std::bit_cast<StringOpaque *>(value);
  const char *data = "";
  size_t length = 0;
  torch_string_c_str(handle, &data);
  torch_string_length(handle, &length);
  std::string text(data, length);
  torch_delete_string(handle);
  return text;
}

template <typename Convert>
static auto takeList(uint64_t value, Convert convert) {
  auto *list = std::bit_cast<StableListOpaque *>(value);
  size_t size = 0;
  torch_list_size(list, &size);
  std::vector<decltype(convert(0))> items;
  items.reserve(size);
  for (size_t number = 0; number < size; ++number) {
    uint64_t item = 0;
    torch_list_get_item(list, number, &item);
    items.push_back(convert(item));
  }
  torch_delete_list(list);
  return items;
}

static Tensor takeTensor(uint64_t value) {
  return Tensor(std::bit_cast<AtenTensorOpaque *>(value));
}

std::vector<int64_t> pytorch::takeIntegers(uint64_t value) {
  return takeList(value, [](uint64_t x) { return static_cast<int64_t>(x); });
}

std::vector<Tensor> pytorch::takeTensors(uint64_t value) {
  return takeList(value, takeTensor);
}

std::vector<Tensor> pytorch::takeOptionalTensors(uint64_t value) {
  return takeList(value, [](uint64_t item) {
    auto *box = std::bit_cast<uint64_t *>(item);
    Tensor tensor = box ? takeTensor(*box) : nullptr;
    if (box && torch_delete_stable_ivalue)
      torch_delete_stable_ivalue(box);
    else
      delete box;
    return tensor;
  });
}

uint64_t pytorch::giveTensors(std::vector<Tensor> tensors) {
  StableListOpaque *list = nullptr;
  if (torch_new_list_reserve_size(tensors.size(), &list) != 0)
    throw std::bad_alloc();
  for (Tensor &each : tensors)
    torch_list_push_back(list, std::bit_cast<uint64_t>(each.release()));
  return std::bit_cast<uint64_t>(list);
}

Tensor pytorch::makeTensor(int64_t type, std::span<const int64_t> sizes) {
  auto known =
      std::ranges::find(getTypes(), type, &std::pair<int32_t, int32_t>::second);
  if (known == getTypes().end())
    throw std::runtime_error("a result has a type that PyTorch lacks");
  std::vector<int64_t> strides(sizes.size(), 1);
  bool overflows = false;
  for (size_t dim = sizes.size(); dim > 1; --dim)
    overflows |= __builtin_mul_overflow(strides[dim - 1],
                                        std::max<int64_t>(sizes[dim - 1], 1),
                                        &strides[dim - 2]);
  AtenTensorOpaque *tensor = nullptr;
  if (overflows ||
      aoti_torch_empty_strided(std::ssize(sizes), sizes.data(), strides.data(),
                               known->first, aoti_torch_device_type_cpu(), 0,
                               &tensor) != 0)
    throw std::runtime_error("out of memory for a result");
  return Tensor(tensor);
}

Tensor pytorch::makeCopy(const SegopsTensor &result) {
  std::span sizes(result.sizes, result.rank);
  Tensor tensor = makeTensor(result.type, sizes);
  int32_t type = 0;
  aoti_torch_get_dtype(tensor.get(), &type);
  size_t bytes = aoti_torch_dtype_element_size(type);
  for (int64_t size : sizes)
    bytes *= size;
  std::copy_n(static_cast<const char *>(result.data), bytes,
              static_cast<char *>(getView(tensor).data));
  return tensor;
}

SegopsTensor pytorch::getView(const Tensor &tensor) {
  SegopsTensor view{};
  int32_t type = 0;
  int64_t *sizes = nullptr;
  if (aoti_torch_get_dtype(tensor.get(), &type) != 0 ||
      aoti_torch_get_dim(tensor.get(), &view.rank) != 0 ||
      aoti_torch_get_sizes(tensor.get(), &sizes) != 0 ||
      aoti_torch_get_data_ptr(tensor.get(), &view.data) != 0)
    throw std::runtime_error("an argument is not a dense tensor");
  auto known =
      std::ranges::find(getTypes(), type, &std::pair<int32_t, int32_t>::first);
  if (known == getTypes().end())
    throw std::runtime_error("an argument has a type that segops lacks");
  view.type = known->second;
  view.sizes = sizes;
  return view;
}

const int64_t *pytorch::getStrides(const Tensor &tensor) {
  int64_t *strides = nullptr;
  aoti_torch_get_strides(tensor.get(), &strides);
  return strides;
}
