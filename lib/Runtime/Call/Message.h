//===- Message.h - The placeholders of a message ----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_MESSAGE_H
#define SEGOPS_LIB_RUNTIME_CALL_MESSAGE_H

#include <charconv>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace mlir::segops::runtime {

/// Some text of a message, or one of its values.
struct MessagePiece {
  std::string_view text = {};
  std::optional<size_t> value = std::nullopt;
  bool isUnsigned = false;
};

/// `{0}` stands for the first of `numValues` values, `{0:u}` for the same read
/// as unsigned, and `{{` for `{`. Anything else is text.
inline std::vector<MessagePiece> parseMessage(std::string_view message,
                                              size_t numValues) {
  std::vector<MessagePiece> pieces;
  while (!message.empty()) {
    size_t number = numValues;
    std::string_view rest = message;
    if (message.starts_with('{')) {
      const char *end = std::to_address(message.end());
      rest = {std::from_chars(&message.front() + 1, end, number).ptr, end};
    }
    bool isUnsigned = rest.starts_with(":u}");
    if (number < numValues && (isUnsigned || rest.starts_with('}'))) {
      pieces.push_back({.value = number, .isUnsigned = isUnsigned});
      message = rest.substr(rest.find('}') + 1);
      continue;
    }
    pieces.push_back({message.substr(0, message.find('{', 1))});
    message.remove_prefix(
        message.starts_with("{{") ? 2 : pieces.back().text.size());
  }
  return pieces;
}

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_MESSAGE_H
