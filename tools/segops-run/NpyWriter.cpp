//===- NpyWriter.cpp - Writing NumPy's .npy files -------------------------===//

#include "Formats.h"

#include "Runtime/System/Limits.h"

#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;

std::string runner::getNpyType(const ElementType &element) {
  // NumPy has no bfloat16; this is how ml_dtypes saves it.
  if (element.name == "bf16")
    return "V2";
  constexpr std::string_view kLetters = "biufcS"; // In the order of `Kind`.
  return kLetters[llvm::to_underlying(element.kind)] +
         std::to_string(element.size);
}

static void writeHeader(raw_ostream &os, const ElementType &item,
                        ArrayRef<int64_t> shape) {
  std::string header = llvm::formatv(
      "{{'descr': '<{0}', 'fortran_order': False, 'shape': ({1:$[, ]}{2}), }",
      getNpyType(item), llvm::make_range(shape.begin(), shape.end()),
      shape.size() == 1 ? "," : "");
  // The data starts on a multiple of 64 bytes, after a newline.
  size_t prefix = kNpyMagic.size() + 4;
  header.resize(llvm::alignTo(prefix + header.size() + 1, 64) - prefix, ' ');
  header.back() = '\n';
  os << kNpyMagic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(os, header.size(),
                                         llvm::endianness::little);
  os << header;
}

Error runner::writeNpy(raw_ostream &os, const Tensor &tensor) {
  if (tensor.element.kind != Kind::String) {
    writeHeader(os, tensor.element, tensor.sizes);
    os.write(tensor.data.as<char>().data(), tensor.data.size);
    return Error::success();
  }

  ElementType item = tensor.element;
  for (int64_t i : llvm::seq(tensor.getNumElements())) {
    std::string_view string = tensor.getString(i);
    if (string.ends_with('\0'))
      return makeError("string {0} ends in NUL, which .npy would lose", i);
    item.size = std::max(item.size, std::ssize(string));
  }
  if (item.size > std::numeric_limits<int32_t>::max())
    return makeError("a string of {0} bytes is too long for .npy", item.size);
  // One long string pads all the others, and the file could fill any disk.
  if (runtime::getByteSize(item.size, tensor.sizes).value_or(INT64_MAX) >
      runtime::getMemoryLimit())
    return makeError("{0} strings, each padded to {1} bytes, would not fit in "
                     "memory; write .txt",
                     tensor.getNumElements(), item.size);
  writeHeader(os, item, tensor.sizes);
  for (int64_t i : llvm::seq(tensor.getNumElements())) {
    std::string_view string = tensor.getString(i);
    (os << string).write_zeros(item.size - string.size());
  }
  return Error::success();
}
