//===- Regions.h - Inlining the regions of primitives -----------*- C++ -*-===//
//
// Internal.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_CODEGEN_REGIONS_H
#define SEGOPS_CODEGEN_REGIONS_H

#include "segops/Codegen/Emitter.h"

namespace mlir::segops {

/// What becomes of the `segops.check` ops in an inlined region.
enum class Checks : uint8_t {
  Keep,
  /// For an item that is known to pass.
  Drop,
};

/// Clones the block of `region` with `arguments`; returns what it yields.
Values inlineRegion(Emitter &e, Region &region, ValueRange arguments,
                    Checks checks = Checks::Keep);

/// What an `item` region of `keyed_reduce` or `group_by` yields.
struct Item {
  Index key;
  Values scalars;
};
Item inlineItem(Emitter &e, Region &item, Index number,
                Checks checks = Checks::Keep);

/// The element that a `value` region gives for an item's `scalars`.
Value inlineValue(Emitter &e, Region &value, Index column, ValueRange scalars);

/// The element to store for an accumulator; with no `finish` region, itself.
Value inlineFinish(Emitter &e, Region &finish, Value accumulator, Index count,
                   Index key, Index column);

bool hasChecks(Region &region);

/// Whether `region` can safely run on past a check that fails: its checks are
/// at its top level, and guard nothing that could trap.
bool canDeferChecks(Region &region);

/// Inlines such an `item` region with no branches, so that a loop over it can
/// be vectorised. Also returns whether every check holds.
std::pair<Item, Bool> inlineWithDeferredChecks(Emitter &e, Region &item,
                                               Index number);

} // namespace mlir::segops

#endif // SEGOPS_CODEGEN_REGIONS_H
