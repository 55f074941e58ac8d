//===- Vectors.cpp - Guards of accesses by vectors ------------------------===//

#include "Guard.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::segops;

/// That `length` elements from `index` are among `size`.
static void checkRun(Guard &guard, Index index, Index length, Index size) {
  guard.check((length == 0) | ((index >= 0) & (index <= size - length)),
              "{0} elements from index {1} are not within {2}",
              {length, index, size});
}

/// The lanes of `vector` in row-major order, as a function of their number.
static auto getLanes(Emitter &e, Value vector) {
  auto type = cast<VectorType>(vector.getType());
  Value flat = e.createOrFold<vector::ShapeCastOp>(
      VectorType::get(type.getNumElements(), type.getElementType()), vector);
  return [&e, flat](Index lane) -> Value {
    return vector::ExtractOp::create(e, flat, OpFoldResult(lane.value));
  };
}

static void forEachSetLane(Emitter &e, Value mask,
                           function_ref<void(Index)> body) {
  auto isSet = getLanes(e, mask);
  e.forRange(
      0, cast<VectorType>(mask.getType()).getNumElements(), Loop::Rolled,
      [&](Index lane) { e.when({&e, isSet(lane)}, [&] { body(lane); }); });
}

namespace {
/// How an access covers one dimension of its array.
struct Extent {
  /// How many elements it reaches from its index.
  int64_t length = 1;
  /// Whether the op itself leaves out those past the end.
  bool isClipped = false;
};
} // namespace

/// The lanes of `mask`, which may be null, cover the extents in row-major
/// order.
static void checkAccess(Guard &guard, Value array, ValueRange indices,
                        ArrayRef<Extent> extents, Value mask) {
  Emitter &e = guard.e;
  SmallVector<Index> sizes = e.dims(array);
  auto check = [&](size_t dim, Index offset, int64_t length) {
    Index index = e.index(indices[dim]) + offset;
    if (extents[dim].isClipped)
      guard.check(index >= 0, "index {0} is negative", index);
    else
      checkRun(guard, index, e.index(length), sizes[dim]);
  };
  if (!mask) {
    for (auto [dim, extent] : llvm::enumerate(extents))
      check(dim, e.index(0), extent.length);
    return;
  }
  forEachSetLane(e, mask, [&](Index lane) {
    for (size_t dim : llvm::reverse(llvm::seq(extents.size()))) {
      check(dim, lane % extents[dim].length, 1);
      lane = lane / extents[dim].length;
    }
  });
}

static void guardTransfer(Guard &guard, VectorTransferOpInterface op) {
  SmallVector<Extent> extents(op.getShapedType().getRank());
  for (auto [dim, expr] : llvm::enumerate(op.getPermutationMap().getResults()))
    if (auto source = dyn_cast<AffineDimExpr>(expr))
      extents[source.getPosition()] = {op.getVectorType().getDimSize(dim),
                                       !op.isDimInBounds(dim)};
  checkAccess(guard, op.getBase(), op.getIndices(), extents, op.getMask());
}

template <typename OpTy>
static void guardBlock(Guard &guard, OpTy op, Value mask) {
  SmallVector<Extent> extents(op.getIndices().size());
  VectorType type = op.getVectorType();
  if (!isa<VectorType>(op.getMemRefType().getElementType())) {
    for (auto [extent, length] :
         llvm::zip(llvm::reverse(extents), llvm::reverse(type.getShape())))
      extent.length = length;
    int64_t reached = 1;
    for (const Extent &extent : extents)
      reached *= extent.length;
    guard.check(guard.e.boolean(reached == type.getNumElements()),
                "the vector has more dimensions than the memref", {});
  }
  checkAccess(guard, op.getBase(), op.getIndices(), extents, mask);
}

/// It reaches one element of its row for each lane that is set.
template <typename OpTy>
static void guardCompressed(Guard &guard, OpTy op) {
  Emitter &e = guard.e;
  auto isSet = getLanes(e, op.getMask());
  Index count = e.foldIndex(0, op.getMaskVectorType().getNumElements(), 0,
                            [&](Index lane, Index before) {
                              return before + e.unsignedIndex(isSet(lane));
                            });
  SmallVector<Index> sizes = e.dims(op.getBase());
  for (auto [dim, index] : llvm::enumerate(op.getIndices()))
    checkRun(guard, e.index(index),
             dim + 1 == sizes.size() ? count : count.min(1), sizes[dim]);
}

/// Its indices count elements in row-major order, from those of its offsets.
template <typename OpTy>
static void guardIndexed(Guard &guard, OpTy op) {
  Emitter &e = guard.e;
  SmallVector<Index> sizes = e.dims(op.getBase());
  Index first = e.index(0), count = e.product(sizes);
  for (auto [offset, size] : llvm::zip_equal(op.getOffsets(), sizes))
    first = first * size + e.index(offset);
  auto getIndex = getLanes(e, op.getIndices());
  forEachSetLane(e, op.getMask(), [&](Index lane) {
    checkRun(guard, first + e.index(getIndex(lane)), e.index(1), count);
  });
}

template <typename OpTy>
static void guardPosition(Guard &guard, OpTy op, VectorType type) {
  auto dynamic = op.getDynamicPositionMutable().begin();
  for (auto [position, size] :
       llvm::zip(op.getStaticPosition(), type.getShape()))
    if (ShapedType::isDynamic(position))
      guard.checkIndex(*dynamic++, guard.e.index(size));
}

bool segops::guardVectorOp(Operation *op) {
  Guard guard(op);
  bool isKnown = true;
  TypeSwitch<Operation *>(op)
      .Case([&](VectorTransferOpInterface op) { guardTransfer(guard, op); })
      .Case<vector::LoadOp, vector::StoreOp>(
          [&](auto op) { guardBlock(guard, op, /*mask=*/nullptr); })
      .Case<vector::MaskedLoadOp, vector::MaskedStoreOp>(
          [&](auto op) { guardBlock(guard, op, op.getMask()); })
      .Case<vector::ExpandLoadOp, vector::CompressStoreOp>(
          [&](auto op) { guardCompressed(guard, op); })
      .Case<vector::GatherOp, vector::ScatterOp>(
          [&](auto op) { guardIndexed(guard, op); })
      .Case([&](vector::ExtractOp op) {
        guardPosition(guard, op, op.getSourceVectorType());
      })
      .Case([&](vector::InsertOp op) {
        guardPosition(guard, op, op.getDestVectorType());
      })
      .Default([&](Operation *) { isKnown = false; });
  return isKnown;
}
