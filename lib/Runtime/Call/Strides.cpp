//===- Strides.cpp - Arrays that are not dense ----------------------------===//

#include "Strides.h"

#include <algorithm>
#include <cstdlib>

using namespace mlir::segops;
using runtime::Sizes;

std::vector<int64_t> runtime::getDenseStrides(Sizes sizes) {
  std::vector<int64_t> strides(sizes.size());
  int64_t stride = 1;
  for (size_t dim = sizes.size(); dim-- > 0; stride *= sizes[dim])
    strides[dim] = stride;
  return strides;
}

bool runtime::isDense(Sizes sizes, Sizes strides) {
  int64_t expected = 1;
  for (size_t dim = sizes.size(); dim-- > 0; expected *= sizes[dim])
    if (sizes[dim] != 1 && strides[dim] != expected)
      return false;
  return true;
}

bool runtime::hasSpacedRows(Sizes sizes, Sizes strides) {
  return !sizes.empty() && isDense(sizes.subspan(1), strides.subspan(1)) &&
         strides.front() >= getDenseStrides(sizes).front();
}

bool runtime::areElementsApart(Sizes sizes, Sizes strides) {
  std::vector<std::pair<int64_t, int64_t>> steps;
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    if (sizes[dim] > 1)
      steps.emplace_back(std::abs(strides[dim]), sizes[dim]);
  std::ranges::sort(steps);
  // Each stride must step over all that the shorter ones reach.
  int64_t reach = 0;
  for (auto [stride, size] : steps) {
    if (stride <= reach)
      return false;
    reach += stride * (size - 1);
  }
  return true;
}

std::optional<runtime::Extent> runtime::getExtent(int64_t elementSize,
                                                  Sizes sizes, Sizes strides) {
  Extent extent = {0, elementSize};
  int64_t bytes = 0;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    int64_t &side = strides[dim] < 0 ? extent.begin : extent.end;
    if (__builtin_mul_overflow(strides[dim], sizes[dim] - 1, &bytes) ||
        __builtin_mul_overflow(bytes, elementSize, &bytes) ||
        __builtin_add_overflow(side, bytes, &side))
      return std::nullopt;
  }
  if (__builtin_sub_overflow(extent.end, extent.begin, &bytes))
    return std::nullopt;
  return extent;
}

static void copyRows(std::byte *dest, Sizes destStrides,
                     const std::byte *source, Sizes sourceStrides,
                     int64_t elementSize, Sizes sizes) {
  if (sizes.empty() ||
      (sizes.size() == 1 && destStrides[0] == 1 && sourceStrides[0] == 1)) {
    std::copy_n(source, elementSize * (sizes.empty() ? 1 : sizes[0]), dest);
    return;
  }
  for (int64_t i = 0; i < sizes[0]; ++i)
    copyRows(dest + i * destStrides[0] * elementSize, destStrides.subspan(1),
             source + i * sourceStrides[0] * elementSize,
             sourceStrides.subspan(1), elementSize, sizes.subspan(1));
}

void runtime::copyStrided(std::byte *dest, Sizes destStrides,
                          const std::byte *source, Sizes sourceStrides,
                          int64_t elementSize, Sizes sizes) {
  if (std::ranges::count(sizes, 0) == 0)
    copyRows(dest, destStrides, source, sourceStrides, elementSize, sizes);
}
