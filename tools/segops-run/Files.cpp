//===- Files.cpp - The runner's inputs and outputs ------------------------===//

#include "Files.h"

#include "Elements.h"
#include "Formats.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;
using llvm::MemoryBuffer;

static bool isText(StringRef path) {
  return path.ends_with_insensitive(".txt");
}

static Expected<Tensor> readFile(StringRef path) {
  auto file = isText(path)
                  ? readText(path)
                  : llvm::errorOrToExpected(MemoryBuffer::getFile(path));
  if (!file)
    return file.takeError();
  return (isText(path) ? readLines : readNpy)((*file)->getBuffer());
}

/// Other mismatches are left for the call to report.
static Expected<Tensor> adapt(Expected<Tensor> tensor,
                              const ElementType &element, bool &rounded) {
  if (!tensor || tensor->element == element ||
      tensor->element.kind == Kind::String || element.kind == Kind::String)
    return tensor;
  return convertElements(*tensor, element, rounded);
}

Expected<Tensor> runner::readInput(StringRef input, const Parameter &parameter,
                                   bool &rounded) {
  if (!input.consume_front("@"))
    return readLiteral(input, parameter);
  Expected<Tensor> tensor =
      adapt(readFile(input), parameter.element(), rounded);
  if (!tensor)
    return addContext(input, tensor.takeError());
  return tensor;
}

Error runner::writeOutputs(ArrayRef<StringRef> paths,
                           ArrayRef<Tensor> tensors) {
  return writeFiles(paths, [&](size_t number, raw_ostream &os) {
    return (isText(paths[number]) ? writeLines : writeNpy)(os, tensors[number]);
  });
}
