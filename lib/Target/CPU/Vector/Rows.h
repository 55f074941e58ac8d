//===- Rows.h - Loops over the elements of rows -----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_VECTOR_ROWS_H
#define SEGOPS_LIB_TARGET_CPU_VECTOR_ROWS_H

#include "Builder/Columns.h"

namespace mlir::segops::cpu {

/// A row up to this static width is unrolled whole, so that it can stay in
/// registers. Beyond it, a loop's overhead is lost in its work.
inline constexpr int64_t kWidestUnrolledRow = 256;

/// The loops over the elements of one row of that `shape`. The innermost is for
/// `--segops-vectorize-rows`, so its iterations must be independent.
void forEachColumn(Emitter &e, ArrayRef<Index> shape,
                   function_ref<void(const Column &)> body);

/// Likewise, but none is vectorised, since `body` has a loop of its own, over
/// `length` elements.
void forEachHead(Emitter &e, ArrayRef<Index> shape, Index length,
                 function_ref<void(ArrayRef<Index> indices)> body);

/// A loop around `forEachColumn`, which is vectorised in its place if rows are
/// single elements.
void forEachRow(Emitter &e, Index width, IndexOperand begin, IndexOperand end,
                function_ref<void(Index)> body);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_VECTOR_ROWS_H
