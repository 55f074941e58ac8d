//===- Blocks.h - Checking items by the vector ------------------*- C++ -*-===//
//
// A loop over tiny items is bound by its instructions, and half of those would
// be checks. A block of items is checked in vectors instead.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_TARGET_CPU_VECTOR_BLOCKS_H
#define SEGOPS_LIB_TARGET_CPU_VECTOR_BLOCKS_H

#include "Builder/Emitter.h"

namespace mlir::segops::cpu {

/// Enough items to share the loops' overhead, and few enough that the CPU
/// checks one block while it still works on the last.
inline constexpr int64_t kBlockLength = 32;

/// Whether `holds` for each number below `count`. It must not branch.
Bool emitAllOf(Emitter &e, int64_t count, function_ref<Bool(Index)> holds);

///   for each block of [begin, end):
///     if it is whole, and all its items are plain: takeBlock(its first item)
///     else: for each of its items: takeItem(item)
void forEachBlock(Emitter &e, Index begin, Index end,
                  function_ref<Bool(Index)> isPlain,
                  function_ref<void(Index)> takeBlock,
                  function_ref<void(Index)> takeItem);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_VECTOR_BLOCKS_H
