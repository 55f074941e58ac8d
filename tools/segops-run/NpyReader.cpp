//===- NpyReader.cpp - Reading NumPy's .npy files -------------------------===//

#include "Formats.h"

#include "Runtime/Call/Strides.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

#include <numeric>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;

/// All that version 1 can hold; only structured arrays need more.
static constexpr size_t kMaxHeaderBytes = 65535;

namespace {
struct Header {
  bool bigEndian = false;
  /// `descr` without its byte order.
  StringRef type;
  bool fortranOrder = false;
  std::vector<int64_t> shape;
};

/// Parses the Python dictionary that describes the array.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  Expected<Header> parse() {
    Header header;
    llvm::StringSet<> keys;
    if (!consume("{"))
      return malformed();
    while (!consume("}")) {
      StringRef key;
      if (!parseString(key) || !keys.insert(key).second || !consume(":"))
        return malformed();
      if (key == "descr" && consume("["))
        return makeError("structured arrays are not supported");
      if (!parseField(key, header))
        return malformed();
      consume(",");
    }
    if (keys.size() != 3)
      return makeError("expected descr, fortran_order and shape in the header");
    if (std::ssize(header.shape) > kMaxRank)
      return makeError("expected a rank of at most {0}, but found {1}",
                       kMaxRank, header.shape.size());
    return header;
  }

private:
  bool parseField(StringRef key, Header &header) {
    if (key == "descr") {
      if (!parseString(header.type))
        return false;
      header.bigEndian = header.type.starts_with(">");
      header.type = header.type.ltrim("<>|=");
      return true;
    }
    if (key == "fortran_order") {
      header.fortranOrder = consume("True");
      return header.fortranOrder || consume("False");
    }
    if (key != "shape" || !consume("("))
      return false;
    while (!consume(")")) {
      int64_t &size = header.shape.emplace_back();
      if (rest.consumeInteger(10, size) || size < 0)
        return false;
      consume("L"); // Python 2 wrote this after long integers.
      consume(",");
    }
    return true;
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  bool parseString(StringRef &string) {
    for (StringRef quote : {"'", "\""}) {
      if (consume(quote) && rest.contains(quote)) {
        std::tie(string, rest) = rest.split(quote);
        return true;
      }
    }
    return false;
  }

  Error malformed() const {
    std::string excerpt;
    llvm::raw_string_ostream(excerpt).write_escaped(rest.take_front(20));
    return makeError("the header is malformed at \"{0}\"", excerpt);
  }

  StringRef rest;
};
} // namespace

/// Parses the header, and leaves `contents` at the data.
static Expected<Header> readHeader(StringRef &contents) {
  if (!contents.consume_front(kNpyMagic))
    return makeError("not a .npy file (nor named .txt)");
  if (contents.size() < 6)
    return makeError("the header is truncated");
  unsigned version = contents.bytes_begin()[0];
  if (version < 1 || version > 3)
    return makeError("expected .npy version 1 to 3, but found {0}", version);
  namespace endian = llvm::support::endian;
  size_t length = version == 1 ? endian::read16le(contents.data() + 2)
                               : endian::read32le(contents.data() + 2);
  contents = contents.drop_front(version == 1 ? 4 : 6);
  if (length > kMaxHeaderBytes)
    return makeError("expected a header of at most {0} bytes, but found {1}",
                     kMaxHeaderBytes, length);
  if (contents.size() < length)
    return makeError("the header is truncated");
  StringRef text = contents.take_front(length);
  contents = contents.drop_front(length);
  return HeaderParser(text).parse();
}

/// The data as a tensor of `item`, little-endian and in row-major order. Byte
/// order applies to each `unit` bytes.
static Expected<Tensor> readItems(const Header &header, StringRef data,
                                  const ElementType &item, int64_t unit) {
  std::optional<int64_t> bytes = runtime::getByteSize(item.size, header.shape);
  if (!bytes)
    return makeError("the shape is too large");
  if (std::ssize(data) != *bytes)
    return makeError("expected {0} bytes of data, but found {1}", *bytes,
                     data.size());
  Expected<Tensor> tensor = makeTensor(item, header.shape);
  if (!tensor)
    return tensor;

  std::byte *dest = tensor->data.data();
  auto *source = reinterpret_cast<const std::byte *>(data.data());
  if (header.fortranOrder) {
    std::vector<int64_t> strides(header.shape.size());
    std::exclusive_scan(header.shape.begin(), header.shape.end(),
                        strides.begin(), int64_t{1}, std::multiplies());
    runtime::copyStrided(dest, runtime::getDenseStrides(header.shape), source,
                         strides, item.size, header.shape);
  } else {
    std::copy_n(source, *bytes, dest);
  }
  if (header.bigEndian)
    for (int64_t at = 0; at < *bytes; at += unit)
      std::reverse(dest + at, dest + at + unit);
  return tensor;
}

static Expected<Tensor> readNumbers(const Header &header, StringRef data,
                                    const ElementType &element) {
  int64_t unit =
      element.kind == Kind::Complex ? element.size / 2 : element.size;
  Expected<Tensor> tensor = readItems(header, data, element, unit);
  // NumPy takes any byte but 0 for true; generated code expects 1.
  if (tensor && element.kind == Kind::Bool)
    for (uint8_t &byte : tensor->data.as<uint8_t>())
      byte = byte != 0;
  return tensor;
}

/// Strings are `width` bytes or UTF-32 characters each, padded with NUL.
static Expected<Tensor> readStrings(const Header &header, StringRef data,
                                    uint32_t width, bool isUnicode) {
  int64_t unit = isUnicode ? 4 : 1;
  ElementType item = {"string", Kind::String, width * unit};
  Expected<Tensor> items = readItems(header, data, item, unit);
  if (!items)
    return items;

  StringsBuilder strings;
  for (int64_t i : llvm::seq(items->getNumElements())) {
    std::string text;
    if (isUnicode) {
      for (uint32_t code :
           items->data.as<uint32_t>().subspan(i * width, width)) {
        std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> encoded;
        char *end = encoded.data();
        if (!llvm::ConvertCodePointToUTF8(code, end))
          return makeError("string {0} holds {1:x}, which is not a character",
                           i, code);
        text.append(encoded.data(), end);
      }
    } else {
      text.assign(items->data.as<char>().data() + i * width, width);
    }
    strings.add(StringRef(text).rtrim('\0'));
  }
  return strings.build(header.shape);
}

Expected<Tensor> runner::readNpy(StringRef contents) {
  Expected<Header> header = readHeader(contents);
  if (!header)
    return header.takeError();
  StringRef type = header->type;
  if (type.starts_with("O"))
    return makeError("pickled arrays are refused; save strings as S or U");
  uint32_t width = 0;
  if ((type.starts_with("S") || type.starts_with("U")) &&
      !type.drop_front().getAsInteger(10, width) && width > 0)
    return readStrings(*header, contents, width, type.starts_with("U"));
  for (const ElementType &element : runtime::kElementTypes)
    if (element.kind != Kind::String && getNpyType(element) == type)
      return readNumbers(*header, contents, element);
  std::string escaped;
  llvm::raw_string_ostream(escaped).write_escaped(type.take_front(20));
  return makeError("the dtype \"{0}\" is not supported", escaped);
}
