//===- Attributes.cpp - The text of StableHLO's attributes ----------------===//

#include "Attributes.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::stablehlo;

static bool consume(StringRef &text, StringRef token) {
  text = text.ltrim();
  return text.consume_front(token);
}

static StringRef takeWord(StringRef &text) {
  text = text.ltrim();
  StringRef word =
      text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  text = text.drop_front(word.size());
  return word;
}

/// Leaves what follows `kind`, in either of MLIR's two spellings.
static bool consumeKind(StringRef &text, StringRef kind) {
  bool isOurs = text.consume_front("#stablehlo.") ||
                (text.consume_front("#stablehlo<") && text.consume_back(">"));
  return isOurs && takeWord(text) == kind;
}

/// Reads items that commas separate, and then `end`.
static bool consumeList(StringRef &text, StringRef end,
                        function_ref<bool()> consumeItem) {
  for (bool isFirst = true; !consume(text, end); isFirst = false)
    if ((!isFirst && !consume(text, ",")) || !consumeItem())
      return false;
  return true;
}

std::optional<SmallVector<Dims>>
stablehlo::parseFields(StringRef text, StringRef kind,
                       ArrayRef<StringRef> fields) {
  SmallVector<Dims> found(fields.size());
  SmallVector<bool> isGiven(fields.size());
  auto consumeField = [&] {
    size_t field = llvm::find(fields, takeWord(text)) - fields.begin();
    if (field == fields.size() || std::exchange(isGiven[field], true) ||
        !consume(text, "="))
      return false;
    auto consumeNumber = [&] {
      text = text.ltrim();
      return !text.consumeInteger(10, found[field].emplace_back());
    };
    return consume(text, "[") ? consumeList(text, "]", consumeNumber)
                              : consumeNumber();
  };
  if (!consumeKind(text, kind) || !consume(text, "<") ||
      !consumeList(text, ">", consumeField) || !text.trim().empty())
    return std::nullopt;
  return found;
}

StringRef stablehlo::parseEnum(StringRef text, StringRef kind) {
  StringRef value = consumeKind(text, kind) ? takeWord(text) : "";
  return text.trim().empty() ? value : "";
}
