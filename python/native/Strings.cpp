//===- Strings.cpp - Packing and unpacking strings ------------------------===//

#include "Native.h"

#include <cstring>
#include <string>

using namespace segops::python;

using Offsets =
    nb::ndarray<const int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Bytes =
    nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <typename Byte>
using Padded = nb::ndarray<Byte, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

namespace {
class Packer {
public:
  explicit Packer(size_t count) { parts->offsets.reserve(count + 1); }

  void add(const void *data, size_t size) {
    parts->bytes.append(static_cast<const char *>(data), size);
    parts->offsets.push_back(std::ssize(parts->bytes));
  }

  /// The bytes and the offsets, as arrays.
  nb::tuple finish() {
    Parts &done = *parts;
    nb::capsule owner(parts.release(), [](void *self) noexcept {
      delete static_cast<Parts *>(self);
    });
    return nb::make_tuple(nb::ndarray<nb::numpy, uint8_t>(
                              done.bytes.data(), {done.bytes.size()}, owner)
                              .cast(),
                          nb::ndarray<nb::numpy, int64_t>(
                              done.offsets.data(), {done.offsets.size()}, owner)
                              .cast());
  }

private:
  struct Parts {
    std::string bytes;
    std::vector<int64_t> offsets = {0};
  };
  std::unique_ptr<Parts> parts = std::make_unique<Parts>();
};
} // namespace

static nb::tuple packObjects(const nb::list &strings, bool isText) {
  Packer packer(strings.size());
  for (nb::handle string : strings) {
    Py_ssize_t size = 0;
    if (isText ? !PyUnicode_Check(string.ptr()) : !PyBytes_Check(string.ptr()))
      throw nb::type_error((std::string("expected every string to be ") +
                            (isText ? "str" : "bytes") + ", but found " +
                            nb::inst_name(string).c_str())
                               .c_str());
    const char *data = isText ? PyUnicode_AsUTF8AndSize(string.ptr(), &size)
                              : PyBytes_AsString(string.ptr());
    if (!data)
      throw nb::python_error();
    packer.add(data, isText ? size : PyBytes_Size(string.ptr()));
  }
  return packer.finish();
}

static nb::tuple packPadded(const Padded<const uint8_t> &rows) {
  Packer packer(rows.shape(0));
  for (size_t i = 0; i < rows.shape(0); ++i) {
    const uint8_t *row = rows.data() + i * rows.shape(1);
    size_t size = rows.shape(1);
    while (size > 0 && row[size - 1] == 0)
      --size;
    packer.add(row, size);
  }
  return packer.finish();
}

static std::string_view getString(const Bytes &bytes, const Offsets &offsets,
                                  size_t i) {
  int64_t begin = offsets(i), end = offsets(i + 1);
  if (begin < 0 || end < begin || static_cast<size_t>(end) > bytes.size())
    throw nb::value_error("a string lies outside its bytes");
  return {reinterpret_cast<const char *>(bytes.data()) + begin,
          static_cast<size_t>(end - begin)};
}

static nb::list unpackObjects(const Bytes &bytes, const Offsets &offsets,
                              bool isText) {
  nb::list strings;
  for (size_t i = 0; i + 1 < offsets.size(); ++i) {
    std::string_view string = getString(bytes, offsets, i);
    PyObject *object =
        (isText ? PyUnicode_FromStringAndSize
                : PyBytes_FromStringAndSize)(string.data(), std::ssize(string));
    if (!object)
      throw nb::python_error();
    strings.append(nb::steal(object));
  }
  return strings;
}

/// `rows` must start as zeros.
static void unpackPadded(const Bytes &bytes, const Offsets &offsets,
                         const Padded<uint8_t> &rows) {
  for (size_t i = 0; i < rows.shape(0) && i + 1 < offsets.size(); ++i)
    getString(bytes, offsets, i)
        .copy(reinterpret_cast<char *>(rows.data()) + i * rows.shape(1),
              rows.shape(1));
}

void segops::python::bindStrings(nb::module_ &module) {
  module.def("pack_objects", packObjects);
  module.def("pack_padded", packPadded);
  module.def("unpack_objects", unpackObjects);
  module.def("unpack_padded", unpackPadded);
}
