//===- Results.cpp - Results as Python's arrays ---------------------------===//

#include "Native.h"

using namespace segops::python;

nb::object segops::python::wrapResult(SegopsTensor &result, int32_t device) {
  SegopsTensor tensor = std::exchange(result, {});
  struct Owner {
    void *self;
    void (*release)(void *);
  };
  nb::capsule owner(
      new Owner{tensor.owner, tensor.release}, [](void *pointer) noexcept {
        std::unique_ptr<Owner> held(static_cast<Owner *>(pointer));
        held->release(held->self);
      });
  auto wrap = [&](const void *data, std::span<const int64_t> sizes,
                  int32_t type) -> nb::object {
    static_assert(sizeof(size_t) == sizeof(int64_t));
    const auto *shape = reinterpret_cast<const size_t *>(sizes.data());
    if (tensor.flags & SegopsOnDevice)
      return nb::ndarray<nb::array_api>(
                 const_cast<void *>(data), sizes.size(), shape, owner, nullptr,
                 getDLPackType(type), nb::device::cuda::value, device)
          .cast();
    nb::object array = nb::ndarray<nb::numpy>(
                           const_cast<void *>(data), sizes.size(), shape, owner,
                           nullptr, getDLPackType(type), nb::device::cpu::value)
                           .cast();
    // nanobind says `long long`, which to NumPy is not quite `int64`.
    if (type == SegopsI64 || type == SegopsIndex || type == SegopsU64)
      return array.attr("view")(type == SegopsU64 ? "u8" : "i8");
    return array;
  };
  std::span sizes(tensor.sizes, tensor.rank);
  bool isRaw = tensor.type == SegopsString ||
               (tensor.type == SegopsBF16 && !(tensor.flags & SegopsOnDevice));
  if (!isRaw)
    return wrap(tensor.data, sizes, tensor.type);

  nb::list shape;
  int64_t numOffsets = 1;
  for (int64_t size : sizes) {
    shape.append(size);
    numOffsets *= size;
  }
  ++numOffsets;
  nb::object raw = nb::module_::import_("segops._core.types").attr("Raw");
  if (tensor.type == SegopsBF16)
    return raw(tensor.type, nb::tuple(shape),
               wrap(tensor.data, sizes, SegopsU16), nb::none());
  return raw(tensor.type, nb::tuple(shape),
             wrap(tensor.data, {&tensor.numBytes, 1}, SegopsU8),
             wrap(tensor.offsets, {&numOffsets, 1}, SegopsI64));
}
