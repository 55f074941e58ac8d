//===- Strides.h - Arrays that are not dense --------------------*- C++ -*-===//
//
// Strides count elements, and may be negative or 0.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_STRIDES_H
#define SEGOPS_LIB_RUNTIME_CALL_STRIDES_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace mlir::segops::runtime {

using Sizes = std::span<const int64_t>;

std::vector<int64_t> getDenseStrides(Sizes sizes);

/// Whether the elements lie end to end, in row-major order.
bool isDense(Sizes sizes, Sizes strides);

/// Whether each row is dense, and starts after the end of the one before it.
bool hasSpacedRows(Sizes sizes, Sizes strides);

/// Whether the strides keep every element apart from every other. This is
/// false too for some rare layouts that do.
bool areElementsApart(Sizes sizes, Sizes strides);

/// The bytes that an array spans, counted from its first element.
struct Extent {
  int64_t begin = 0, end = 0;
};
/// For an array that has elements. Fails if the extent overflows.
std::optional<Extent> getExtent(int64_t elementSize, Sizes sizes,
                                Sizes strides);

/// `dest` and `source` point to the first elements.
void copyStrided(std::byte *dest, Sizes destStrides, const std::byte *source,
                 Sizes sourceStrides, int64_t elementSize, Sizes sizes);

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_STRIDES_H
