//===- ArgumentList.h - The buffers that an entry point takes ---*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_ARGUMENTLIST_H
#define SEGOPS_LIB_RUNTIME_CALL_ARGUMENTLIST_H

#include "Function.h"

namespace mlir::segops::runtime {

/// Copies an argument that is not where the entry point wants it, or not as
/// aligned or as dense, or that overlaps one that is updated in place.
class ArgumentList {
public:
  /// `stream` is null for a function of the CPU.
  ArgumentList(const Environment &environment, const Signature &signature,
               std::span<const Tensor> tensors, Stream *stream);

  /// Why the list is incomplete, if it is.
  const std::optional<Message> &getError() const { return error; }
  const Argument *data() const { return list.data(); }

  /// The buffer in which the entry point updates a tied argument.
  const Buffer &getUpdated(size_t argument) const { return updated[argument]; }
  /// Whether that is the argument itself, with its spaced rows.
  bool isSpaced(size_t argument) const;
  /// Copies, or queues the copy of, each update that was made elsewhere.
  void writeBack() const;

private:
  const int64_t *keep(int64_t length) { return &lengths.emplace_back(length); }
  bool overlapsUpdated(const Buffer &buffer, size_t argument) const;
  Buffer addNumbers(size_t argument);
  Buffer add(const Buffer &buffer, const int64_t *sizes, size_t argument);

  const Environment &environment;
  const Signature &signature;
  std::span<const Tensor> tensors;
  Stream *stream;
  std::vector<Buffer> updated, copies;
  /// The dense copy of each strided argument that is updated, by its number.
  std::vector<std::pair<size_t, Buffer>> packed;
  /// The sizes and the stride of each argument whose rows may be spaced.
  std::vector<std::vector<int64_t>> layouts;
  /// Reserved up front, so that pointers into it stay valid.
  std::vector<int64_t> lengths;
  std::vector<Argument> list;
  std::optional<Message> error;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_ARGUMENTLIST_H
