//===- Print.cpp - Tensors for people to read -----------------------------===//

#include "Elements.h"
#include "Formats.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;

/// Keeps valid UTF-8 readable, and escapes what could disturb a terminal.
static void printString(raw_ostream &os, StringRef string) {
  os << '"';
  while (!string.empty()) {
    size_t length =
        llvm::getUTF8SequenceSize(string.bytes_begin(), string.bytes_end());
    // U+0080 to U+009F are control characters.
    bool isText = length > 1 && string.take_front(length) >= "\xC2\xA0";
    StringRef next = string.take_front(isText ? length : 1);
    if (isText)
      os << next;
    else
      os.write_escaped(next, /*UseHexEscapes=*/true);
    string = string.drop_front(next.size());
  }
  os << '"';
}

static void printList(raw_ostream &os, const Tensor &tensor,
                      ArrayRef<int64_t> sizes, int64_t &next) {
  if (!sizes.empty()) {
    os << '[';
    llvm::interleaveComma(llvm::seq(sizes.front()), os, [&](int64_t) {
      printList(os, tensor, sizes.drop_front(), next);
    });
    os << ']';
  } else if (tensor.element.kind == Kind::String) {
    printString(os, tensor.getString(next++));
  } else {
    os << formatNumber(loadElement(tensor, next++), tensor.element);
  }
}

void runner::printElements(raw_ostream &os, const Tensor &tensor) {
  int64_t next = 0;
  // There may be no end of empty rows.
  if (tensor.getNumElements() == 0)
    os << "[]";
  else
    printList(os, tensor, tensor.sizes, next);
}
