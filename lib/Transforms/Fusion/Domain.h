//===- Domain.h - The loops that a fused body runs in -----------*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_FUSION_DOMAIN_H
#define SEGOPS_LIB_TRANSFORMS_FUSION_DOMAIN_H

#include "Builder/Columns.h"
#include "Dialect/Internal/Internal.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::segops {

/// The dimensions of the items and of their row, while ops are fused into a
/// body. The body has an argument for each *run* of neighbouring dimensions
/// that it indexes by. A reshape splits or joins runs, so it leaves no
/// arithmetic behind, and a row gets its heads from the ops that have them.
class Domain {
public:
  /// The dimensions come in this order. A sum is along one, which is never
  /// split.
  enum class Part : uint8_t { Item, Row, Sum };

  /// `e` emits into `body`. Unless `sizesAreChecked`, a dimension is split only
  /// by static sizes.
  Domain(Emitter &e, Block &body, bool sizesAreChecked)
      : e(e), body(body), sizesAreChecked(sizesAreChecked) {}

  /// Appends a dimension, and returns its index. Every size here belongs to an
  /// emitter outside the body. That of the items may be null.
  Value addDimension(Part part, Index size = {});

  /// The indices into `shape` of the element at `position`; and the reverse.
  Values split(Value position, ArrayRef<Index> shape);
  Value join(ArrayRef<Value> indices, ArrayRef<Index> shape);
  /// The indices into a shape `to` of the element at `indices` of a shape
  /// `from`, where `reshape` turns one into the other, whichever way round.
  Values reshape(Operation *reshape, ArrayRef<Value> indices,
                 ArrayRef<Index> from, ArrayRef<Index> to);

  bool hasItems() const { return countItemDimensions() > 0; }
  /// Whether `value` is computed from an index of that kind. Only the last
  /// dimension of a row has columns.
  bool variesWithItem(Value value) const;
  bool variesWithRow(Value value) const;
  bool variesWithColumn(Value value) const;
  /// The same questions for an argument of the body, at no cost.
  bool isOfItem(Value argument) const;
  bool isOfRow(Value argument) const;

  /// Merges the dimensions of the row that nothing tells apart, and returns the
  /// `row` operand of a primitive. Nothing may be split or joined after that.
  Values finishRow();
  /// Nothing unless `index` is 0, the whole item, or a run within the row.
  std::optional<Subscript> getSubscript(Value index) const;
  /// What `argument` stands for, by `other`, given the item's number and the
  /// indices of the row.
  Value emitRun(Emitter &other, Value argument, Value item,
                ValueRange row) const;

private:
  struct Dimension {
    Part part;
    Index size;
  };
  struct Run {
    int64_t first, last;
  };

  Value getRun(Run run);
  /// `run` has as many places as `shape`. This takes from its end the
  /// dimensions that make up the last size of `shape`, splitting one if it must
  /// and can.
  std::optional<Run> takeFromEnd(Run &run, ArrayRef<Index> shape);
  void splitDimension(int64_t dim, Index outer, Index inner);
  int64_t countItemDimensions() const;
  SmallVector<Index> getSizes(int64_t first, int64_t last) const;
  bool dependsOnRun(Value value, function_ref<bool(Run)> matches) const;

  Emitter &e;
  Block &body;
  bool sizesAreChecked;
  /// Only that of a sum may have the static size 1.
  SmallVector<Dimension> dimensions;
  llvm::MapVector<Value, Run> runs;
};

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_FUSION_DOMAIN_H
