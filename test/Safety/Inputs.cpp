//===- Inputs.cpp - Random arguments, good and hostile --------------------===//

#include "Inputs.h"

#include "../../tools/segops-run/Elements.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <numeric>

using namespace mlir::segops;
using namespace mlir::segops::test;
using runtime::Kind;
using runtime::Parameter;

static int64_t getProduct(const std::vector<int64_t> &sizes) {
  return std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

/// Truncated to the tensor's type.
static void storeInteger(const Tensor &tensor, int64_t i, int64_t value) {
  std::memcpy(tensor.data.data() + i * tensor.element.size, &value,
              tensor.element.size);
}

Inputs::Numbers Inputs::makeKeys(int64_t count, int64_t bound) {
  Numbers keys(count);
  bool isHot = below(4) == 0;
  for (int64_t &key : keys)
    key = isHot && below(10) > 0 ? bound / 3 : below(bound);
  if (below(2) == 0)
    llvm::sort(keys);
  if (count > 0 && below(3) == 0)
    std::swap(keys[below(count)], keys[below(count)]);
  return keys;
}

Tensor Inputs::makeIntegers(const Parameter &parameter, Numbers sizes,
                            const Numbers &values) {
  Tensor tensor = {
      parameter.element(),
      std::move(sizes),
      memory.allocate(std::ssize(values) * parameter.element().size),
      {}};
  for (auto [i, value] : llvm::enumerate(values))
    storeInteger(tensor, static_cast<int64_t>(i), value);
  return tensor;
}

Tensor Inputs::makeValues(const Parameter &parameter, Numbers sizes) {
  int64_t count = getProduct(sizes), size = parameter.element().size;
  Tensor tensor = {parameter.element(), std::move(sizes), {}, {}};
  if (tensor.element.kind == Kind::String) {
    tensor.offsets = memory.allocate((count + 1) * 8);
    int64_t end = pick({0, 3}), longest = pick({1, 8, 40});
    for (int64_t &offset : tensor.offsets.as<int64_t>())
      offset = end += below(longest);
    tensor.data = memory.allocate(end);
    for (uint8_t &byte : tensor.data.as<uint8_t>())
      byte = random();
    return tensor;
  }

  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<runner::Number> numbers = {int64_t{0}, int64_t{1}, int64_t{3}};
  if (tensor.element.kind == Kind::Signed || tensor.element.kind == Kind::Float)
    numbers.emplace_back(int64_t{-2});
  if (tensor.element.kind == Kind::Float && below(4) == 0)
    numbers.insert(numbers.end(), {kInfinity, -kInfinity, std::nan(""), -0.0});
  Tensor palette =
      llvm::cantFail(runner::makeTensor(tensor.element, {std::ssize(numbers)}));
  for (auto [i, number] : llvm::enumerate(numbers))
    llvm::cantFail(
        runner::storeElement(palette, static_cast<int64_t>(i), number));
  tensor.data = memory.allocate(count * size);
  for (int64_t i : llvm::seq(count))
    std::copy_n(palette.data.data() + below(std::ssize(numbers)) * size, size,
                tensor.data.data() + i * size);
  return tensor;
}

Tensor Inputs::makeCoordinates(const Parameter &parameter, int64_t count,
                               const Numbers &shape) {
  Numbers all(count * shape.size());
  for (auto [dim, size] : llvm::enumerate(shape))
    for (auto [i, key] : llvm::enumerate(makeKeys(count, size)))
      all[i * shape.size() + dim] = key;
  return makeIntegers(parameter, {count, std::ssize(shape)}, all);
}

Arguments Inputs::make(Family family, const runtime::Signature &signature,
                       int64_t n) {
  const std::vector<Parameter> &given = signature.arguments;
  auto getSize = [&](int64_t declared, std::initializer_list<int64_t> choices) {
    return declared == runtime::kDynamicSize ? pick(choices) : declared;
  };
  auto rows = [&](int64_t count, int64_t width) {
    return given[0].sizes.size() == 2 ? Numbers{count, width} : Numbers{count};
  };
  auto keys = [&](size_t at, int64_t bound) {
    bound = std::min(bound, llvm::maxIntN(given[at].element().size * 8));
    return makeIntegers(given[at], {n}, makeKeys(n, bound));
  };
  auto scalar = [&](size_t at, int64_t value) {
    return makeIntegers(given[at], {}, {value});
  };
  int64_t numKeys = pick({1, 2, 7, n / 16 + 1, n / 2 + 1, 3 * n + 1});
  int64_t width = given[0].sizes.size() == 2
                      ? getSize(given[0].sizes[1], {0, 1, 5, 21})
                      : 1;

  switch (family) {
  case Family::Segments:
    return {makeValues(given[0], rows(n, width)), keys(1, numKeys),
            scalar(2, numKeys)};
  case Family::Grouped: {
    Numbers offsets(numKeys + 1), order(n);
    for (int64_t key : makeKeys(n, numKeys))
      ++offsets[key + 1];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::iota(order.begin(), order.end(), 0);
    llvm::shuffle(order.begin(), order.end(), random);
    return {makeValues(given[0], rows(n, width)),
            makeIntegers(given[1], {numKeys + 1}, offsets),
            makeIntegers(given[2], {n}, order)};
  }
  case Family::Scatter:
    return {makeValues(given[0], rows(numKeys, width)), keys(1, numKeys),
            makeValues(given[2], rows(n, width))};
  case Family::Gather:
    return {makeValues(given[0], rows(numKeys, width)), keys(1, numKeys)};
  case Family::Fused: {
    int64_t numRows = n / pick({1, 8}) + 1;
    return {makeValues(given[0], rows(numRows, width)), keys(1, numRows),
            keys(2, numKeys), scalar(3, numKeys)};
  }
  case Family::Bincount: {
    Numbers shape(getSize(given[2].sizes[0], {2, 3}), int64_t{1} << 40);
    if (shape.size() > 1)
      shape[0] = pick({1, 5, n / 50 + 1});
    int64_t size = shape.size() > 1 ? numKeys / shape[0] : numKeys;
    return {makeCoordinates(given[0], n, shape), keys(1, size + pick({0, 2})),
            makeIntegers(given[2], {std::ssize(shape)}, shape), scalar(3, size),
            makeValues(given[4], {pick({0, n})})};
  }
  case Family::Split: {
    Numbers shape(getSize(given[3].sizes[0], {1, 2, 5}));
    for (int64_t &size : shape)
      size = pick({3, 4, 1000, INT64_MAX});
    return {scalar(0, below(std::ssize(shape))),
            makeCoordinates(given[1], n, shape), makeValues(given[2], {n}),
            makeIntegers(given[3], {std::ssize(shape)}, shape)};
  }
  }
  llvm_unreachable("unknown family");
}

void Inputs::spoil(Arguments &arguments) {
  Tensor &tensor = arguments[below(std::ssize(arguments))];
  int64_t count = tensor.getNumElements();
  int64_t hostile = pick({-1, 0, INT64_MIN, INT64_MAX, int64_t{1} << 62,
                          int64_t{1} << 40, -(int64_t{1} << 32)});
  if (tensor.element.kind == Kind::String) {
    tensor.offsets.as<int64_t>()[below(count + 1)] = hostile;
  } else if (count == 0) {
    return;
  } else if (!tensor.sizes.empty() &&
             (tensor.element.kind > Kind::Unsigned || below(5) == 0)) {
    tensor.data.size -= tensor.data.size / tensor.sizes[0];
    --tensor.sizes[0];
  } else {
    if (tensor.element.size < 8)
      hostile = pick({-1, INT32_MIN, INT32_MAX, INT8_MAX, 7});
    storeInteger(tensor, pick({0, count - 1, below(count)}),
                 below(4) > 0 ? hostile : pick({1, 2, 7}));
  }
}

Arguments Inputs::copy(const Arguments &arguments) {
  Arguments copies = arguments;
  for (Tensor &tensor : copies) {
    runtime::Buffer own = memory.allocate(tensor.data.size);
    std::copy_n(tensor.data.data(), own.size, own.data());
    tensor.data = own;
  }
  return copies;
}
