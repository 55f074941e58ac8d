//===- Windows.h - Any gather or scatter, as one of rows --------*- C++ -*-===//
//
// Each index names a *window* of the operand. The *items* are all the windows'
// elements: the result of a gather, or the updates of a scatter.
//
// The dimensions that every window covers whole make up a row. The others move
// to the front and merge, so that one key stands for all their coordinates.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_FRONTEND_STABLEHLO_WINDOWS_H
#define SEGOPS_LIB_FRONTEND_STABLEHLO_WINDOWS_H

#include "Importer.h"

namespace mlir::segops::stablehlo {

class Windows {
public:
  enum class Kind : uint8_t { Gather, Scatter };

  /// StableHLO's dimension numbers. The members below say what each is.
  struct Numbers {
    Dims windowedInItems, collapsed, batch, batchInIndices, started;
    int64_t vectorDim;
  };

  /// Fails unless the numbers fit the operands.
  static FailureOr<Windows> create(Node &node, Kind kind, Value operand,
                                   Value indices, int64_t rankOfItems,
                                   const Numbers &numbers);
  /// Likewise, with those of the op's attribute.
  static FailureOr<Windows> read(Node &node, Kind kind, Value operand,
                                 Value indices, int64_t rankOfItems);

  /// A window's size in each dimension of the operand.
  SmallVector<Index> getWindowSizes(Value items) const;
  /// Whether a gather's windows may have these.
  Bool fits(ArrayRef<Index> sizes) const;
  /// The rest needs this first.
  void setWindowSizes(ArrayRef<Index> sizes);

  /// Makes it an error for a window not to lie within the operand.
  LogicalResult emitRangeChecks(Node &node) const;

  /// The row of each item's elements. A gather's windows are moved into range.
  /// What a scatter has out of range gets -1.
  Value emitKeys() const;
  Index getNumRows() const;

  /// These take a tensor in the operand's shape to rows, and back.
  Value toRows(Value tensor) const;
  Value fromRows(Value rows) const;

  /// The dimensions of the items that are those of the keys, and then of a row.
  Dims getOrderOfItems() const;

private:
  Windows(Emitter &e, Kind kind, Value indices)
      : e(e), kind(kind), indices(indices) {}
  SmallVector<Index> getSizes(ArrayRef<int64_t> dims) const;
  /// One coordinate of each index, in loops that begin with `indexDims`.
  Indexed readCoordinate(int64_t coordinate, size_t numLoops) const;
  bool isPartial(int64_t dim) const;

  Emitter &e;
  Kind kind;
  Value indices;
  int64_t rankOfItems = 0;
  /// The dimension of `indices` that has the coordinates, and the others.
  int64_t vectorDim = 0;
  Dims indexDims;
  /// Dimensions of the operand: what each coordinate is for; the batch, with
  /// its dimensions in `indices`; and those that the items have, with theirs
  /// there.
  Dims started, batch, batchInIndices, windowed, windowedInItems;
  /// Those that make up a key, and a row.
  Dims keyed, row;
  SmallVector<Index> operandSizes, windowSizes;
};

} // namespace mlir::segops::stablehlo

#endif // SEGOPS_LIB_FRONTEND_STABLEHLO_WINDOWS_H
