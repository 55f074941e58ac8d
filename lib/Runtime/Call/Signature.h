//===- Signature.h - The types of an entry point ----------------*- C++ -*-===//
//
// The compiler encodes a signature into the module, and the runtime
// decodes it, so this header depends on neither.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_SIGNATURE_H
#define SEGOPS_LIB_RUNTIME_CALL_SIGNATURE_H

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace mlir::segops::runtime {

enum class Kind : uint8_t { Bool, Signed, Unsigned, Float, Complex, String };

struct ElementType {
  /// As MLIR spells it.
  std::string_view name;
  Kind kind;
  /// In bytes; for strings, the size of one of their bytes.
  int64_t size;

  bool operator==(const ElementType &) const = default;
};

/// A type is encoded as its position here, so the table only grows.
inline constexpr auto kElementTypes = std::to_array<ElementType>({
    {"i1", Kind::Bool, 1},
    {"i8", Kind::Signed, 1},
    {"i16", Kind::Signed, 2},
    {"i32", Kind::Signed, 4},
    {"i64", Kind::Signed, 8},
    {"index", Kind::Signed, 8},
    {"ui8", Kind::Unsigned, 1},
    {"ui16", Kind::Unsigned, 2},
    {"ui32", Kind::Unsigned, 4},
    {"ui64", Kind::Unsigned, 8},
    {"f16", Kind::Float, 2},
    {"bf16", Kind::Float, 2},
    {"f32", Kind::Float, 4},
    {"f64", Kind::Float, 8},
    {"complex<f32>", Kind::Complex, 8},
    {"complex<f64>", Kind::Complex, 16},
    {"!segops.string", Kind::String, 1},
});

/// The position of a type in `kElementTypes`.
constexpr std::optional<int64_t> findElementType(std::string_view name) {
  for (size_t i = 0; i < kElementTypes.size(); ++i)
    if (kElementTypes[i].name == name)
      return static_cast<int64_t>(i);
  return std::nullopt;
}

/// `name` must be in `kElementTypes`.
constexpr const ElementType &getElementType(std::string_view name) {
  return *std::ranges::find(kElementTypes, name, &ElementType::name);
}

inline constexpr int64_t kDynamicSize = -1;

/// Of an argument or a result, as in NumPy.
inline constexpr int64_t kMaxRank = 64;
inline constexpr int64_t kUntied = -1;

/// An argument or a result. A scalar has rank 0.
struct Parameter {
  /// A position in `kElementTypes`.
  int64_t elementCode = 0;
  std::vector<int64_t> sizes;
  /// For a result, the argument that it updates in place; and the reverse.
  int64_t tiedTo = kUntied;
  /// For a tied argument, whether calls that update one buffer take turns.
  bool locked = false;
  /// For an argument, whether its rows may lie any distance apart.
  bool hasSpacedRows = false;

  const ElementType &element() const { return kElementTypes[elementCode]; }
  bool isTied() const { return tiedTo != kUntied; }
};

struct Signature {
  static constexpr int64_t kVersion = 2;
  static constexpr int64_t kLocked = 1, kSpacedRows = 2;

  std::vector<Parameter> arguments;
  std::vector<Parameter> results;
  /// Which of the entry point's buffers are on the device, in rising order.
  std::vector<int64_t> deviceBuffers;

  bool wantsOnDevice(int64_t buffer) const {
    return std::ranges::binary_search(deviceBuffers, buffer);
  }

  /// The version, then the three lists, each after its length. A parameter is
  /// its element code, tie, flags, rank and sizes.
  std::vector<int64_t> encode() const {
    std::vector<int64_t> words = {kVersion};
    for (const std::vector<Parameter> *list : {&arguments, &results}) {
      words.push_back(std::ssize(*list));
      for (const Parameter &each : *list) {
        int64_t flags = (each.locked ? kLocked : 0) |
                        (each.hasSpacedRows ? kSpacedRows : 0);
        words.insert(words.end(), {each.elementCode, each.tiedTo, flags,
                                   std::ssize(each.sizes)});
        words.insert(words.end(), each.sizes.begin(), each.sizes.end());
      }
    }
    words.push_back(std::ssize(deviceBuffers));
    words.insert(words.end(), deviceBuffers.begin(), deviceBuffers.end());
    return words;
  }

  /// Fails if `words` is of another version, or is not an encoding at all.
  static std::optional<Signature> decode(std::span<const int64_t> words) {
    bool isSound = true;
    auto take = [&](int64_t count) {
      isSound &= count >= 0 && count <= std::ssize(words);
      std::span<const int64_t> taken = words.first(isSound ? count : 0);
      words = words.subspan(taken.size());
      return std::vector(taken.begin(), taken.end());
    };
    auto next = [&] {
      std::vector<int64_t> word = take(1);
      return isSound ? word[0] : 0;
    };
    if (next() != kVersion)
      return std::nullopt;
    Signature signature;
    for (std::vector<Parameter> *list :
         {&signature.arguments, &signature.results})
      for (int64_t count = next(); count > 0 && isSound; --count) {
        list->push_back({.elementCode = next(), .sizes = {}, .tiedTo = next()});
        int64_t flags = next();
        list->back().locked = flags & kLocked;
        list->back().hasSpacedRows = flags & kSpacedRows;
        list->back().sizes = take(next());
        isSound &= static_cast<size_t>(list->back().elementCode) <
                   kElementTypes.size();
      }
    signature.deviceBuffers = take(next());
    return isSound ? std::optional(signature) : std::nullopt;
  }
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_SIGNATURE_H
