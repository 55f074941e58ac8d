//===- SparseTensor.cpp - Checking a sparse tensor ------------------------===//

#include "SparseTensor.h"

#include "Builder/Tensors.h"

using namespace mlir;
using namespace mlir::segops;

SparseTensor::SparseTensor(Emitter &e, Preconditions &checks, Value indices,
                           Value values, Value shape, StringRef shapeName,
                           std::optional<int64_t> knownRank)
    : indices(indices), numEntries(e.dim(indices, 0)), rank(e.dim(shape, 0)),
      e(e), shape(shape) {
  Index columns = e.dim(indices, 1);
  checks.requireEqual(e.dim(values, 0), "the length of values", numEntries,
                      "the number of rows of indices");
  checks.requireEqual(rank, "the length of " + shapeName, columns,
                      "the number of columns of indices");
  checks.require(rank > 0, shapeName + " has length {0}", rank);
  if (!rank.getConstant())
    rank = knownRank ? e.index(*knownRank) : columns;
  checks.guard({&numEntries, &rank});

  std::string message =
      ("size {0} in dimension {1} of " + shapeName + " is negative").str();
  std::optional<int64_t> staticRank = rank.getConstant();
  isFullyUnrolled = staticRank && *staticRank <= kMaxUnrolledRank;
  for (int64_t number : llvm::seq(isFullyUnrolled ? *staticRank : 2)) {
    // At rank 1, the only dimension is checked twice.
    Index dim = (rank - 1).min(number);
    Index size = checks.read(shape, dim);
    checks.require(size >= 0, message, {size, dim});
    unrolled.emplace_back(dim, size);
  }
  if (isFullyUnrolled) {
    this->indices = emitCast(
        e, indices,
        {cast<ShapedType>(indices.getType()).getDimSize(0), *staticRank});
    return;
  }
  checks.guard({});
  e.forRange(std::ssize(unrolled), rank, [&](Index dim) {
    Index size = e.loadIndex(shape, {dim});
    e.check(size >= 0, message, {size, dim});
  });
}

Index SparseTensor::checkEntry(Index entry, Index key) const {
  auto checkCoordinate = [&](Index dim, Index size, ArrayRef<Index> forwarded) {
    Index coordinate = e.loadIndex(indices, {entry, dim});
    return e.check(coordinate.isBelow(size),
                   "coordinate {0} of entry {1} is not in [0, {2}), the size "
                   "of dimension {3}",
                   {coordinate, entry, size, dim}, forwarded);
  };
  for (auto [dim, size] : unrolled)
    key = checkCoordinate(dim, size, key)[0];
  if (!isFullyUnrolled)
    e.forRange(std::ssize(unrolled), rank, [&](Index dim) {
      checkCoordinate(dim, e.loadIndex(shape, {dim}), {});
    });
  return key;
}
