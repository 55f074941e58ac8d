//===- HotKeys.h - Finding the rows that would drift in place ---*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_HOTKEYS_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_HOTKEYS_H

#include "Plan.h"

namespace mlir::segops::cpu {

/// Whether the op is an update that adds so many `f32` terms to some row that
/// it must not round after each. A sample decides, from the keys alone.
Bool emitWouldDriftInPlace(const Plan &plan);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_HOTKEYS_H
