//===- Rows.h - Loops over the elements of rows -----------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_ROWS_H
#define SEGOPS_LIB_TARGET_CPU_ROWS_H

#include "Support/Emitter.h"

namespace mlir::segops::cpu {

/// The loop over the elements of one row, which `--segops-vectorize-rows` turns
/// into vector code. Its iterations must be independent.
void forEachColumn(Emitter &e, Index width, function_ref<void(Index)> body);

/// A loop around `forEachColumn`, which is vectorised in its place if rows are
/// single elements.
void forEachRow(Emitter &e, Index width, IndexOperand begin, IndexOperand end,
                function_ref<void(Index)> body);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_ROWS_H
