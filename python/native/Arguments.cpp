//===- Arguments.cpp - Viewing operands in place --------------------------===//

#include "Native.h"

#include <algorithm>
#include <bit>
#include <string_view>

using namespace segops::python;

nb::dlpack::dtype segops::python::getDLPackType(int32_t type) {
  using Code = nb::dlpack::dtype_code;
  static constexpr std::pair<Code, uint8_t> kTypes[] = {
      {Code::Bool, 8},     {Code::Int, 8},    {Code::Int, 16},
      {Code::Int, 32},     {Code::Int, 64},   {Code::Int, 64},
      {Code::UInt, 8},     {Code::UInt, 16},  {Code::UInt, 32},
      {Code::UInt, 64},    {Code::Float, 16}, {Code::Bfloat, 16},
      {Code::Float, 32},   {Code::Float, 64}, {Code::Complex, 64},
      {Code::Complex, 128}};
  static_assert(std::size(kTypes) == SegopsString);
  return {static_cast<uint8_t>(kTypes[type].first), kTypes[type].second, 1};
}

/// The `SegopsType` of a buffer, or -1 if it has none, or is swapped or
/// misaligned.
static int32_t findType(const Py_buffer &buffer) {
  std::string_view format = buffer.format;
  if (format.starts_with('=') ||
      format.starts_with(std::endian::native == std::endian::little ? '<'
                                                                    : '>'))
    format.remove_prefix(1);
  if (buffer.len > 0 && reinterpret_cast<uintptr_t>(buffer.buf) %
                                (buffer.itemsize >> format.starts_with('Z')) !=
                            0)
    return -1;
  int32_t step = std::countr_zero(static_cast<size_t>(buffer.itemsize));
  if (format.size() != 1)
    return format == "Zf"   ? SegopsComplex64
           : format == "Zd" ? SegopsComplex128
                            : -1;
  auto isIn = [&](std::string_view codes) {
    return codes.find(format[0]) != codes.npos;
  };
  if (isIn("bhilq"))
    return SegopsI8 + step;
  if (isIn("BHILQ"))
    return SegopsU8 + step;
  return isIn("f")   ? SegopsF32
         : isIn("d") ? SegopsF64
         : isIn("e") ? SegopsF16
         : isIn("?") ? SegopsBool
                     : -1;
}

static bool view(nb::handle object, Py_buffer &buffer, int layout) {
  if (PyObject_GetBuffer(object.ptr(), &buffer, layout | PyBUF_FORMAT) == 0)
    return true;
  PyErr_Clear();
  return false;
}

/// Fails unless the array is dense, or is a matrix on the host whose rows are.
/// `given` counts an element as `unit`.
bool Arguments::setStrides(View &own, const SegopsTensor &tensor,
                           const int64_t *given, int64_t unit) {
  std::span sizes(tensor.sizes, tensor.rank);
  if (sizes.empty() || std::ranges::count(sizes, 0) > 0)
    return true;
  int64_t dense = unit;
  for (size_t dim = sizes.size() - 1; dim > 0; dense *= sizes[dim--])
    if (sizes[dim] > 1 && given[dim] != dense)
      return false;
  if (sizes[0] == 1 || given[0] == dense)
    return true;
  if (sizes.size() == 1 || given[0] < dense || given[0] % unit != 0 ||
      (tensor.flags & SegopsOnDevice))
    return false;
  for (int64_t stride : std::span(given, sizes.size()))
    own.strides.push_back(stride / unit);
  strides.resize(views.size());
  strides[&own - views.data()] = own.strides.data();
  return true;
}

bool Arguments::addScalar(nb::handle operand, View &own, SegopsTensor &tensor) {
  int overflow = 0;
  own.scalar = PyLong_AsLongLongAndOverflow(operand.ptr(), &overflow);
  tensor.type = SegopsIndex;
  tensor.flags = SegopsReadOnly;
  tensor.data = &own.scalar;
  return !overflow;
}

bool Arguments::addArray(nb::handle operand, View &own, SegopsTensor &tensor) {
  static_assert(std::is_same_v<Py_ssize_t, int64_t>);
  if (!view(operand, own.data, PyBUF_STRIDES))
    return false;
  tensor.type = findType(own.data);
  tensor.flags = own.data.readonly ? SegopsReadOnly : 0;
  tensor.rank = own.data.ndim;
  tensor.sizes = own.data.shape;
  tensor.data = own.data.buf;
  return tensor.type >= 0 &&
         setStrides(own, tensor, own.data.strides, own.data.itemsize);
}

bool Arguments::addRaw(nb::handle operand, View &own, SegopsTensor &tensor) {
  if (!addArray(operand[2], own, tensor))
    return false;
  tensor.type = nb::cast<int32_t>(operand[0]);
  if (tensor.type != SegopsString)
    return tensor.type == SegopsBF16 && own.data.itemsize == 2;
  int64_t count = 1;
  for (nb::handle size : operand[1])
    if (__builtin_mul_overflow(
            count, own.sizes.emplace_back(nb::cast<int64_t>(size)), &count))
      return false;
  if (!view(operand[3], own.offsets, PyBUF_C_CONTIGUOUS) ||
      findType(own.offsets) != SegopsI64 || own.offsets.len / 8 - 1 != count)
    return false;
  tensor.rank = std::ssize(own.sizes);
  tensor.sizes = own.sizes.data();
  tensor.offsets = static_cast<const int64_t *>(own.offsets.buf);
  tensor.numBytes = own.data.len;
  return true;
}

/// Whether an update through a capsule of DLPack 1 would be forbidden, or lost
/// in a copy.
static bool isReadOnly(nb::handle capsule) {
  struct Header {
    uint32_t major, minor;
    void *context, *deleter;
    uint64_t flags;
  };
  constexpr const char *kName = "dltensor_versioned";
  constexpr uint64_t kReadOnly = 1, kIsCopied = 2;
  return PyCapsule_IsValid(capsule.ptr(), kName) &&
         (static_cast<Header *>(PyCapsule_GetPointer(capsule.ptr(), kName))
              ->flags &
          (kReadOnly | kIsCopied));
}

bool Arguments::addCapsule(nb::handle operand, View &own,
                           SegopsTensor &tensor) {
  nb::ndarray<nb::ro> &array = own.array;
  tensor.flags = isReadOnly(operand) ? SegopsReadOnly : 0;
  if (!nb::try_cast(operand, array, /*convert=*/false))
    return false;
  while (tensor.type < SegopsString &&
         getDLPackType(tensor.type) != array.dtype())
    ++tensor.type;
  tensor.rank = static_cast<int64_t>(array.ndim());
  tensor.sizes = array.shape_ptr();
  tensor.data = const_cast<void *>(array.data());
  if (array.device_type() == nb::device::cuda::value ||
      array.device_type() == nb::device::cuda_managed::value) {
    tensor.flags |= SegopsOnDevice;
    if (device >= 0 && device != array.device_id())
      throw nb::value_error("the arguments are on different GPUs");
    device = array.device_id();
  } else if (array.device_type() != nb::device::cpu::value &&
             array.device_type() != nb::device::cuda_host::value) {
    return false;
  }
  // PyTorch has tensors of zeros with no memory.
  uintptr_t address = reinterpret_cast<uintptr_t>(tensor.data);
  bool isComplex = tensor.type >= SegopsComplex64;
  if (tensor.type == SegopsString ||
      (array.size() > 0 &&
       (!address || address % (array.itemsize() >> isComplex) != 0)))
    return false;
  return setStrides(own, tensor, array.stride_ptr(), /*unit=*/1);
}

Arguments::Arguments(const nb::args &operands)
    : operands(operands), tensors(operands.size()), views(operands.size()) {
  // Subclasses, such as masked arrays, may mean something else by their memory.
  static const nb::handle ndarray =
      nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
  static const nb::handle raw =
      nb::object(nb::module_::import_("segops._core.types").attr("Raw"))
          .release();
  for (size_t i = 0; i < views.size() && isComplete; ++i) {
    nb::handle operand = operands[i], type = operand.type();
    auto add = type.is(ndarray)                      ? &Arguments::addArray
               : PyLong_CheckExact(operand.ptr())    ? &Arguments::addScalar
               : type.is(raw)                        ? &Arguments::addRaw
               : PyCapsule_CheckExact(operand.ptr()) ? &Arguments::addCapsule
                                                     : nullptr;
    isComplete = add && (this->*add)(operand, views[i], tensors[i]);
  }
}

Arguments::View::~View() {
  PyBuffer_Release(&data);
  PyBuffer_Release(&offsets);
}
