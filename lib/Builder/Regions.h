//===- Regions.h - Inlining and outlining regions ---------------*- C++ -*-===//

#ifndef SEGOPS_LIB_BUILDER_REGIONS_H
#define SEGOPS_LIB_BUILDER_REGIONS_H

#include "Emitter.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::segops {

/// What becomes of the `segops_internal.check` ops in an inlined region.
enum class Checks : uint8_t {
  Keep,
  /// For an item that is known to pass.
  Drop,
};

/// Clones the block of `region` with `arguments`; returns what it yields.
Values inlineRegion(Emitter &e, Region &region, ValueRange arguments,
                    Checks checks = Checks::Keep);

/// Likewise, but clones only what the yielded values in `wanted` need, and
/// returns only those. An argument that they do not need may be null. The
/// region must have no effects. Its values that are `known` stand as mapped.
Values inlineSlice(Emitter &e, Region &region, ArrayRef<Value> arguments,
                   ArrayRef<Value> wanted, const IRMapping &known = {});

/// What the `item` region of a primitive gives.
struct Item {
  /// It is -1 if the item is dropped.
  Index key;
  /// For a structured primitive, they start with the item's number.
  Values scalars;
  /// The key as the region yields it, which counts only if `isUnmasked` and it
  /// is not negative. To branch on those costs fewer instructions than `key`
  /// does.
  Index rawKey = {};
  Bool isUnmasked = {};
};
Item inlineItem(Emitter &e, Region &item, Index number,
                Checks checks = Checks::Keep);

/// The element that a `value` region of `group_by` gives for an item's
/// `scalars`.
Value inlineValue(Emitter &e, Region &value, Index column, ValueRange scalars);

bool hasChecks(Region &region);

/// Whether `region` can safely run on past a check that fails: its checks are
/// at its top level, and guard nothing that could trap.
bool canDeferChecks(Region &region);

/// Inlines such a region with no branches, so that a loop over it can be
/// vectorised. Also returns whether every check holds.
std::pair<Values, Bool> inlineRegionUnchecked(Emitter &e, Region &region,
                                              ValueRange arguments);
/// Likewise for an `item` region.
std::pair<Item, Bool> inlineWithDeferredChecks(Emitter &e, Region &item,
                                               Index number);

/// Makes `body`, the only block of a future function, take what it uses from
/// outside as further arguments, and returns those values. Constants and views
/// are rebuilt inside instead, so that LLVM sees them. That also leaves one
/// argument for each buffer, which `kDisjointAttrName` relies on.
SmallVector<Value> isolate(Region &body);

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_REGIONS_H
