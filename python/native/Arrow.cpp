//===- Arrow.cpp - Columns, through Arrow's C data interface --------------===//
//
// The interface is three structs that any consumer declares for itself, so no
// library of Arrow is needed: arrow.apache.org/docs/format/CDataInterface.html
//
//===----------------------------------------------------------------------===//

#include "Native.h"

#include <nanobind/stl/string.h>

#include <cstring>
#include <deque>

using namespace segops::python;

namespace {
struct Schema {
  const char *format, *name, *metadata;
  int64_t flags, numChildren;
  Schema **children, *dictionary;
  void (*release)(Schema *);
  void *privateData;
};

struct Chunk {
  int64_t length, numNulls, offset, numBuffers, numChildren;
  const void **buffers;
  Chunk **children, *dictionary;
  void (*release)(Chunk *);
  void *privateData;
};

struct Stream {
  int (*getSchema)(Stream *, Schema *);
  int (*getNext)(Stream *, Chunk *);
  const char *(*getLastError)(Stream *);
  void (*release)(Stream *);
  void *privateData;
};

template <typename T>
struct Owned : T {
  Owned() : T() {}
  Owned(const Owned &) = delete;
  Owned &operator=(const Owned &) = delete;
  ~Owned() {
    if (this->release)
      this->release(this);
  }

  /// Moves the struct out of `capsule`.
  void take(nb::handle capsule, const char *name) {
    auto *given = static_cast<T *>(PyCapsule_GetPointer(capsule.ptr(), name));
    if (!given)
      throw nb::python_error();
    if (!given->release)
      throw nb::value_error("the Arrow data has been consumed already");
    static_cast<T &>(*this) = *given;
    given->release = nullptr;
  }
};

class Column {
public:
  Column(nb::handle schemaCapsule, nb::handle arrayCapsule) {
    schema.take(schemaCapsule, "arrow_schema");
    chunks.emplace_back().take(arrayCapsule, "arrow_array");
  }
  explicit Column(nb::handle streamCapsule);

  std::string getFormat() const { return schema.format; }
  std::string getValueFormat() const {
    return (schema.dictionary ? schema.dictionary : &schema)->format;
  }
  int64_t countNulls() const;
  nb::tuple packStrings() const;

private:
  Owned<Schema> schema;
  std::deque<Owned<Chunk>> chunks;
};
} // namespace

/// Arrow does not promise that a buffer is aligned.
template <typename T>
static T read(const void *buffer, int64_t i) {
  T element;
  std::memcpy(&element, static_cast<const char *>(buffer) + i * sizeof(T),
              sizeof(T));
  return element;
}

static bool isNull(const Chunk &chunk, int64_t i) {
  i += chunk.offset;
  return chunk.numNulls != 0 && chunk.numBuffers > 0 && chunk.buffers[0] &&
         !(read<uint8_t>(chunk.buffers[0], i / 8) >> (i % 8) & 1);
}

/// Where element `i` is in the chunk's dictionary.
static int64_t getCode(const Schema &schema, const Chunk &chunk, int64_t i) {
  auto as = [&]<typename T>(T) {
    return static_cast<int64_t>(read<T>(chunk.buffers[1], chunk.offset + i));
  };
  char type = schema.format[0];
  int64_t code = type == 'c'   ? as(int8_t())
                 : type == 'C' ? as(uint8_t())
                 : type == 's' ? as(int16_t())
                 : type == 'S' ? as(uint16_t())
                 : type == 'i' ? as(int32_t())
                 : type == 'I' ? as(uint32_t())
                               : as(int64_t());
  if (code < 0 || code >= chunk.dictionary->length)
    throw nb::value_error("an index lies outside its Arrow dictionary");
  return code;
}

/// Among `count` elements from `first`, and among the fields of a table or the
/// items of lists of one size.
static int64_t countNulls(const Schema &schema, const Chunk &chunk,
                          int64_t first, int64_t count) {
  std::string_view format = schema.format;
  if (format == "n")
    return count;
  int64_t numNulls = 0;
  if (format == "+s")
    for (int64_t i = 0; i < chunk.numChildren; ++i)
      numNulls += countNulls(*schema.children[i], *chunk.children[i],
                             chunk.offset + first, count);
  if (format.starts_with("+w:")) {
    int64_t size = std::stoll(std::string(format.substr(3)));
    numNulls = countNulls(*schema.children[0], *chunk.children[0],
                          (chunk.offset + first) * size, count * size);
  }
  bool mayEncodeNulls = chunk.dictionary && chunk.dictionary->numNulls != 0;
  if (chunk.numNulls == 0 && !mayEncodeNulls)
    return numNulls;
  for (int64_t i = first; i < first + count; ++i)
    numNulls += isNull(chunk, i) ||
                (mayEncodeNulls &&
                 isNull(*chunk.dictionary, getCode(schema, chunk, i)));
  return numNulls;
}

/// A view has a length, and then up to 12 bytes, or else where they are.
static std::string_view getView(const Chunk &chunk, int64_t i) {
  const char *view = static_cast<const char *>(chunk.buffers[1]) + 16 * i;
  int64_t length = read<uint32_t>(view, 0);
  if (length <= 12)
    return {view + 4, static_cast<size_t>(length)};
  int64_t buffer = read<uint32_t>(view, 2), begin = read<uint32_t>(view, 3);
  const void *sizes = chunk.buffers[chunk.numBuffers - 1];
  if (buffer >= chunk.numBuffers - 3 ||
      begin + length > read<int64_t>(sizes, buffer))
    throw nb::value_error("a string lies outside its bytes");
  return {static_cast<const char *>(chunk.buffers[2 + buffer]) + begin,
          static_cast<size_t>(length)};
}

static bool hasWideOffsets(const Schema &schema) {
  return schema.format[0] == 'U' || schema.format[0] == 'Z';
}

static int64_t getOffset(const Schema &schema, const Chunk &chunk, int64_t i) {
  return hasWideOffsets(schema)
             ? read<int64_t>(chunk.buffers[1], chunk.offset + i)
             : read<int32_t>(chunk.buffers[1], chunk.offset + i);
}

static std::string_view getString(const Schema &schema, const Chunk &chunk,
                                  int64_t i) {
  if (schema.dictionary)
    return getString(*schema.dictionary, *chunk.dictionary,
                     getCode(schema, chunk, i));
  if (schema.format[0] == 'v')
    return getView(chunk, chunk.offset + i);
  int64_t begin = getOffset(schema, chunk, i);
  int64_t end = getOffset(schema, chunk, i + 1);
  if (begin < 0 || end < begin || end > getOffset(schema, chunk, chunk.length))
    throw nb::value_error("a string lies outside its bytes");
  return {static_cast<const char *>(chunk.buffers[2]) + begin,
          static_cast<size_t>(end - begin)};
}

Column::Column(nb::handle streamCapsule) {
  Owned<Stream> stream;
  stream.take(streamCapsule, "arrow_array_stream");
  auto check = [&](int status) {
    if (status == 0)
      return;
    const char *cause = stream.getLastError(&stream);
    throw nb::value_error((std::string("cannot read an Arrow stream: ") +
                           (cause ? cause : std::strerror(status)))
                              .c_str());
  };
  check(stream.getSchema(&stream, &schema));
  do
    check(stream.getNext(&stream, &chunks.emplace_back()));
  while (chunks.back().release);
  chunks.pop_back();
}

int64_t Column::countNulls() const {
  int64_t numNulls = 0;
  for (const Chunk &chunk : chunks)
    numNulls += ::countNulls(schema, chunk, 0, chunk.length);
  return numNulls;
}

nb::tuple Column::packStrings() const {
  size_t count = 0;
  for (const Chunk &chunk : chunks)
    count += chunk.length;
  if (chunks.size() == 1 && count > 0 && !schema.dictionary &&
      schema.format[0] != 'v' && chunks[0].buffers[2]) {
    const Chunk &chunk = chunks[0];
    auto wrap = [&](const void *data, int64_t size) {
      return nb::ndarray<nb::numpy, const uint8_t>(
                 data, {static_cast<size_t>(std::max<int64_t>(size, 0))},
                 nb::find(this))
          .cast();
    };
    int64_t width = hasWideOffsets(schema) ? 8 : 4;
    nb::object offsets =
        wrap(static_cast<const char *>(chunk.buffers[1]) + chunk.offset * width,
             (chunk.length + 1) * width);
    return nb::make_tuple(
        wrap(chunk.buffers[2], getOffset(schema, chunk, chunk.length)),
        offsets.attr("view")(width == 8 ? "i8" : "i4"));
  }
  Packer packer(count);
  for (const Chunk &chunk : chunks)
    for (int64_t i = 0; i < chunk.length; ++i)
      packer.add(getString(schema, chunk, i));
  return packer.finish();
}

void segops::python::bindArrow(nb::module_ &module) {
  nb::class_<Column>(module, "Column")
      .def(nb::init<nb::handle, nb::handle>())
      .def(nb::init<nb::handle>())
      .def_prop_ro("format", &Column::getFormat)
      .def_prop_ro("value_format", &Column::getValueFormat)
      .def("count_nulls", &Column::countNulls)
      .def("pack_strings", &Column::packStrings);
}
