//===- KeyRanges.h - Finding the items of each bucket in place --*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_KEYRANGES_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_KEYRANGES_H

#include "Buckets.h"

namespace mlir::segops::cpu {

/// Sets `ranges` to the items that may belong to each bucket; together they
/// cover every item. Returns whether they overlap little enough to be worth
/// scanning. If `isExact`, it checks every item. Otherwise it guesses from
/// samples, and an item may lie outside its bucket's range.
Bool emitKeyRanges(const Plan &plan, const Buckets &buckets,
                   const Ranges &ranges, Bool isExact);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_KEYRANGES_H
