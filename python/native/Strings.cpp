//===- Strings.cpp - Packing and unpacking strings ------------------------===//

#include "Native.h"

#include <bit>
#include <cstring>
#include <string>

using namespace segops::python;

template <typename T>
using Vector = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Offsets = Vector<const int64_t>;
using Bytes = Vector<const uint8_t>;
template <typename Byte>
using Padded = nb::ndarray<Byte, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

nb::tuple Packer::finish() {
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
    packer.add({data, static_cast<size_t>(
                          isText ? size : PyBytes_Size(string.ptr()))});
  }
  return packer.finish();
}

/// The length of a row without its last NULs, found a word at a time.
static int64_t measurePadded(const uint8_t *row, size_t width) {
  constexpr size_t kWord = sizeof(uint64_t);
  size_t length = 0;
  if (width < kWord || std::endian::native != std::endian::little) {
    for (size_t i = 0; i < width; ++i)
      length = row[i] ? i + 1 : length;
    return static_cast<int64_t>(length);
  }
  for (size_t next = 0; next < width; next += kWord) {
    size_t at = std::min(next, width - kWord);
    uint64_t word = 0;
    std::memcpy(&word, row + at, kWord);
    size_t end = at + (std::bit_width(word) + 7) / 8;
    length = std::max(length, end * static_cast<size_t>(word != 0));
  }
  return static_cast<int64_t>(length);
}

/// `bytes` has room for all of `rows`. Each row is copied whole, and the next
/// overwrites its padding, so that nothing branches on a length.
static void packPadded(const Padded<const uint8_t> &rows,
                       const Vector<uint8_t> &bytes,
                       const Vector<int64_t> &offsets) {
  size_t count = rows.shape(0), width = rows.shape(1);
  if (bytes.size() < rows.size() || offsets.size() != count + 1)
    throw nb::value_error("the strings do not fit");
  const uint8_t *row = rows.data();
  uint8_t *dest = bytes.data();
  int64_t *ends = offsets.data(), end = 0;
  for (size_t i = 0; i < count; ++i, row += width) {
    ends[i] = end;
    std::memcpy(dest + end, row, width);
    end += measurePadded(row, width);
  }
  ends[count] = end;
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
