//===- Literal.cpp - Tensors from JSON ------------------------------------===//

#include "Elements.h"
#include "Formats.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;
namespace json = llvm::json;

/// LLVM's parser recurses, so depth is bounded before it runs.
static Error checkDepth(StringRef text) {
  constexpr int64_t kMaxDepth = kMaxRank + 1;
  int64_t depth = 0;
  bool quoted = false, escaped = false;
  for (char c : text) {
    if (std::exchange(escaped, quoted && !escaped && c == '\\'))
      continue;
    quoted ^= c == '"';
    if (!quoted)
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    if (depth > kMaxDepth)
      return makeError("lists nest more than {0} deep", kMaxDepth);
  }
  return Error::success();
}

static Error expected(const Twine &what, const json::Value &found) {
  constexpr size_t kMaxExcerpt = 40;
  std::string text = llvm::formatv("{0}", found);
  if (text.size() > kMaxExcerpt)
    text = text.substr(0, kMaxExcerpt) + "...";
  return makeError("expected {0}, but found {1}", what.str(), text);
}

/// Appends the elements `rank` lists deep in `value` to `leaves`. The first
/// list at each depth adds its length to `sizes`, and the others must agree.
static Error flatten(const json::Value &value, size_t depth, size_t rank,
                     std::vector<int64_t> &sizes,
                     std::vector<const json::Value *> &leaves) {
  if (depth == rank) {
    leaves.push_back(&value);
    return Error::success();
  }
  const json::Array *list = value.getAsArray();
  if (!list)
    return expected("a list for dimension " + Twine(depth), value);
  if (depth == sizes.size())
    sizes.push_back(std::ssize(*list));
  if (std::ssize(*list) != sizes[depth])
    return expected("a list of length " + Twine(sizes[depth]), value);
  for (const json::Value &element : *list)
    if (Error error = flatten(element, depth + 1, rank, sizes, leaves))
      return error;
  return Error::success();
}

/// JSON has no words for the floats that are not finite, so they are strings.
static std::optional<double> parseReal(const json::Value &value) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (std::optional<StringRef> word = value.getAsString())
    return llvm::StringSwitch<std::optional<double>>(*word)
        .Case("nan", std::numeric_limits<double>::quiet_NaN())
        .Case("inf", kInfinity)
        .Case("-inf", -kInfinity)
        .Default(std::nullopt);
  return value.getAsNumber();
}

static std::optional<Number> parseNumber(const json::Value &value, Kind kind) {
  if (const json::Array *parts = value.getAsArray()) {
    if (kind != Kind::Complex || parts->size() != 2)
      return std::nullopt;
    std::optional<double> re = parseReal((*parts)[0]),
                          im = parseReal((*parts)[1]);
    return re && im ? std::optional<Number>(std::complex(*re, *im))
                    : std::nullopt;
  }
  if (std::optional<bool> flag = value.getAsBoolean();
      flag && kind == Kind::Bool)
    return uint64_t{*flag};
  if (kind != Kind::Float && kind != Kind::Complex) {
    if (std::optional<uint64_t> natural = value.getAsUINT64())
      return *natural;
    if (std::optional<int64_t> integer = value.getAsInteger())
      return *integer;
  }
  return parseReal(value);
}

Expected<Tensor> runner::readLiteral(StringRef text,
                                     const Parameter &parameter) {
  if (Error error = checkDepth(text))
    return error;
  Expected<json::Value> root = json::parse(text);
  if (!root)
    return addContext("neither @FILE nor JSON", root.takeError());
  std::vector<int64_t> sizes;
  std::vector<const json::Value *> leaves;
  if (Error error = flatten(*root, 0, parameter.sizes.size(), sizes, leaves))
    return error;
  // An empty list says nothing of the dimensions inside it.
  for (int64_t size : llvm::drop_begin(parameter.sizes, sizes.size()))
    sizes.push_back(size == runtime::kDynamicSize ? 0 : size);

  const ElementType &element = parameter.element();
  if (element.kind == Kind::String) {
    StringsBuilder strings;
    for (const json::Value *leaf : leaves) {
      std::optional<StringRef> string = leaf->getAsString();
      if (!string)
        return expected("a string", *leaf);
      strings.add(*string);
    }
    return strings.build(sizes);
  }

  Expected<Tensor> tensor = makeTensor(element, sizes);
  if (!tensor)
    return tensor;
  for (int64_t i : llvm::seq(std::ssize(leaves))) {
    std::optional<Number> number = parseNumber(*leaves[i], element.kind);
    if (!number)
      return expected("an element of type " + Twine(element.name), *leaves[i]);
    if (Error error = storeElement(*tensor, i, *number))
      return error;
  }
  return tensor;
}
