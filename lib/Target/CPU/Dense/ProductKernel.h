//===- ProductKernel.h - One task's part of a matrix product ----*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_DENSE_PRODUCTKERNEL_H
#define SEGOPS_LIB_TARGET_CPU_DENSE_PRODUCTKERNEL_H

#include "Builder/Emitter.h"
#include "Dialect/Internal/Internal.h"

namespace mlir::segops::cpu {

/// The rows of a task. They stay in a level-2 cache, and each panel serves all.
/// It is a multiple of every tile's height.
inline constexpr int64_t kBlockRows = 192;

/// How the rows or the columns of a matrix lie.
struct Axis {
  /// Where number `i` is, from the matrix's offset.
  Index locate(Index i) const;

  Index stride;
  /// If not null, number `i` is `order[first + i]`.
  Value order = {};
  Index first = {};
};

/// A view that is cheap to take apart.
struct Matrix {
  /// For two that are in no order.
  static Matrix select(Bool condition, Matrix ifTrue, Matrix ifFalse);

  Matrix from(IndexOperand row, IndexOperand column) const;
  Matrix transpose() const { return {elements, offset, columns, rows}; }
  Index locate(Index row, Index column) const {
    return offset + rows.locate(row) + columns.locate(column);
  }
  Value load(Index row, Index column) const {
    return offset.e->load(elements, {locate(row, column)});
  }

  /// The whole allocation, as a vector.
  Value elements;
  Index offset;
  Axis rows, columns;
};

/// The layout of a strided memref.
struct Strided {
  Strided(Emitter &e, Value memref);
  /// That of its last two dimensions; for rank 3, with `number` in the first.
  Matrix getMatrix(IndexOperand number = 0) const;

  Value elements;
  Index offset;
  SmallVector<Index> strides;
};

/// It takes memory on the stack of the current task.
class ProductKernel {
public:
  /// The tile follows what is static of the whole result's size, and the CPU.
  /// No sum's order depends on it.
  ProductKernel(Emitter &e, Type element, Index numRows, Index numColumns,
                int64_t registerBytes);

  /// Adds `lhs` times `rhs` to `dest`. Only `lhs` may have columns in an order.
  void emit(Matrix lhs, Matrix rhs, Matrix dest, Index numRows,
            Index numColumns, Index numTerms);

private:
  void fillPanel(Matrix rhs, Index numTerms, Index numColumns);
  void emitTile(Matrix lhs, Matrix dest, Index numRows, Index numColumns,
                Index numTerms);
  void prefetchRows(Matrix matrix, Index numRows, Index numColumns);

  Emitter &e;
  VectorType vector;
  /// A tile is `height` rows of `width` elements, which is whole vectors.
  int64_t lanes, height, width;
  bool fillsPanels;
  Value panel, sums;
};

/// Sets a block of partial sums to what leaves any sum as it is.
void emitClear(Matrix block, Index numRows, Index numColumns);

/// Adds to `dest`, in order and without drift, `count` blocks that lie
/// `distance` apart from `first` on.
void emitSumOfPieces(Matrix dest, Matrix first, Index distance, Index count,
                     Index numRows, Index numColumns);

void emitGroupedProduct(GroupedProductOp op, int64_t registerBytes);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_DENSE_PRODUCTKERNEL_H
