//===- ReaderFuzzer.cpp - libFuzzer's way into the readers ----------------===//
//
// SEGOPS_READER names the reader. What one accepts must also survive printing,
// conversion, and a round trip through a file.
//
//===----------------------------------------------------------------------===//

#include "../../tools/segops-run/Elements.h"
#include "../../tools/segops-run/Formats.h"
#include "Frontend/StableHLO/Attributes.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;

static std::string print(const Tensor &tensor) {
  std::string text = runtime::formatType(tensor.element, tensor.sizes);
  llvm::raw_string_ostream os(text);
  printElements(os, tensor);
  return text;
}

static void exercise(Expected<Tensor> tensor, const ElementType &other) {
  if (!tensor)
    return llvm::consumeError(tensor.takeError());
  bool rounded = false;
  if (tensor->element.kind != Kind::String && other.kind != Kind::String)
    llvm::consumeError(convertElements(*tensor, other, rounded).takeError());
  std::string file;
  llvm::raw_string_ostream os(file);
  if (llvm::errorToBool(writeNpy(os, *tensor)))
    return;
  Expected<Tensor> again = readNpy(file);
  // A file has no `index`.
  if (again && tensor->element.name == "index")
    again->element = tensor->element;
  if (!again || print(*again) != print(*tensor))
    llvm::reportFatalInternalError(
        "a tensor changed on its way through a file");
}

/// Fields that are accepted must read the same once they are written plainly.
static void exerciseAttribute(StringRef text) {
  stablehlo::parseEnum(text, "kind");
  auto fields = stablehlo::parseFields(text, "kind", {"a", "b"});
  if (!fields)
    return;
  std::string plain = llvm::formatv("#stablehlo.kind<a = [{0}], b = [{1}]>",
                                    llvm::iterator_range((*fields)[0]),
                                    llvm::iterator_range((*fields)[1]));
  if (stablehlo::parseFields(plain, "kind", {"a", "b"}) != fields)
    llvm::reportFatalInternalError("an attribute changed when it was written");
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const StringRef reader = std::getenv("SEGOPS_READER");
  if (size == 0)
    return 0;
  // The last byte chooses a type and a rank.
  StringRef input(reinterpret_cast<const char *>(data), size - 1);
  size_t choice = data[size - 1], numTypes = runtime::kElementTypes.size();
  Parameter parameter;
  parameter.elementCode = static_cast<int64_t>(choice % numTypes);
  parameter.sizes.assign(choice / numTypes % 4, runtime::kDynamicSize);

  if (reader == "npy") {
    exercise(readNpy(input), parameter.element());
  } else if (reader == "attribute") {
    exerciseAttribute(input);
  } else if (reader == "literal") {
    exercise(readLiteral(input, parameter), parameter.element());
  } else {
    Expected<Text> text =
        decodeProgram(llvm::MemoryBuffer::getMemBufferCopy(input));
    exercise(text ? readLines((*text)->getBuffer()) : text.takeError(),
             parameter.element());
  }
  return 0;
}
