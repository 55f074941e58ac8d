//===- Text.cpp - Strings as lines of text --------------------------------===//

#include "Formats.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;

Expected<Tensor> runner::readLines(StringRef text) {
  StringsBuilder lines;
  while (!text.empty()) {
    StringRef line = text.take_front(text.find_first_of("\r\n"));
    lines.add(line);
    text = text.drop_front(line.size());
    text.consume_front("\r");
    text.consume_front("\n");
  }
  return lines.build({lines.size()});
}

Error runner::writeLines(raw_ostream &os, const Tensor &tensor) {
  if (tensor.element.kind != Kind::String || tensor.sizes.size() != 1)
    return makeError("expected a vector of strings for .txt, but found {0}",
                     runtime::formatType(tensor.element, tensor.sizes));
  for (int64_t i : llvm::seq(tensor.getNumElements())) {
    StringRef line = tensor.getString(i);
    if (line.find_first_of("\r\n") != StringRef::npos)
      return makeError("string {0} holds a line break, which .txt would lose",
                       i);
    os << line << '\n';
  }
  return Error::success();
}
