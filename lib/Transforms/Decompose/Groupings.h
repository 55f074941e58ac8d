//===- Groupings.h - Making and checking offsets and orders -----*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_DECOMPOSE_GROUPINGS_H
#define SEGOPS_LIB_TRANSFORMS_DECOMPOSE_GROUPINGS_H

#include "Indices.h"

namespace mlir::segops {

/// Rows that are grouped, as `keyed_reduce` takes them. Only `Groupings` can
/// make one, so an op without keys may trust it. Its vectors read as signed.
class Grouping {
public:
  Value getOffsets() const { return offsets; }
  /// Null if the rows are in order.
  Value getOrder() const { return order; }
  /// Null, or an `i1` that says whether the vectors were worth filling.
  Value getCondition() const { return condition; }

private:
  friend class Groupings;
  Grouping(Value offsets, Value order, Value numRows, Value condition = {})
      : offsets(offsets), order(order), numRows(numRows), condition(condition) {
  }

  Value offsets, order;
  /// The number of rows that it was made for, or checked against.
  Value numRows;
  Value condition;
  /// The block in which it is known to be valid.
  Block *scope = nullptr;
};

/// The groupings of a program whose ops are decomposed in order. Each is made
/// or checked once, however many ops use it.
class Groupings {
public:
  /// With `marksChecks`, the loops that check a grouping say that they do.
  explicit Groupings(bool marksChecks = false) : marksChecks(marksChecks) {}

  /// The offsets, as `i64`, and the order of `ids`. They need no check.
  Values emitGroup(const Indices &ids, Index numIds, Index numSegments);

  /// Checks a caller's `offsets`, which has `numSegments + 1` elements, and its
  /// `order`, which may be null, for data of `numRows` rows.
  Grouping emitChecked(Emitter &e, Value offsets, Value order,
                       Index numSegments, Index numRows, StringRef dataName);

  /// A caller's grouping for an op that has the ids too. That op checks it, if
  /// it comes to read it.
  static Grouping emitShortcut(Emitter &e, Value offsets, Value order,
                               Index numRows);

  /// Notes the reductions in `block` that gain by sharing a grouping of their
  /// ids.
  void planSharing(Block &block);
  /// That grouping, if `op` is one of them and its sizes may make it pay.
  std::optional<Grouping> emitShared(ReductionOpInterface op,
                                     const Indices &ids, Index numIds,
                                     Index numSegments, Index width);

private:
  using Operands = std::pair<Value, Value>;
  using Known = DenseMap<Operands, Grouping>;
  static const Grouping *find(const Known &known, Operands key, Emitter &e);
  static Grouping remember(Known &known, Operands key, Emitter &e,
                           Grouping grouping);

  void emitChecks(Emitter &e, StringRef part, ArrayRef<Value> vectors,
                  function_ref<void(ValueRange)> body) const;
  void checkOffsets(const Indices &offsets, Index numSegments, Value order,
                    Index numRows, StringRef dataName) const;
  void checkOrder(const Indices &order, Index numRows,
                  StringRef dataName) const;

  bool marksChecks;
  /// By offsets and order, and by ids and their bound.
  Known checked, shared;
  DenseSet<Operation *> sharers;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_DECOMPOSE_GROUPINGS_H
