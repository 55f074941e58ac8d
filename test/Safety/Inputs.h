//===- Inputs.h - Random arguments, good and hostile ------------*- C++ -*-===//

#ifndef SEGOPS_TEST_SAFETY_INPUTS_H
#define SEGOPS_TEST_SAFETY_INPUTS_H

#include "GuardedMemory.h"

#include "Runtime/Call/Function.h"

#include <random>

namespace mlir::segops::test {

using runtime::Tensor;
using Arguments = std::vector<Tensor>;

enum class Family : uint8_t {
  Segments,
  Grouped,
  Scatter,
  Gather,
  Fused,
  Bincount,
  Split
};

class Inputs {
public:
  Inputs(GuardedMemory &memory, uint64_t seed) : memory(memory), random(seed) {}

  /// Valid arguments with about `numItems` items. Sums of their numbers are
  /// exact, so that they do not depend on order.
  Arguments make(Family family, const runtime::Signature &signature,
                 int64_t numItems);
  /// Makes one integer, offset or size of them hostile; they may stay valid.
  void spoil(Arguments &arguments);
  Arguments copy(const Arguments &arguments);

  int64_t pick(std::initializer_list<int64_t> choices) {
    return std::data(choices)[below(std::ssize(choices))];
  }
  int64_t below(int64_t bound) {
    return bound > 0 ? static_cast<int64_t>(random() % bound) : 0;
  }

private:
  using Numbers = std::vector<int64_t>;

  Numbers makeKeys(int64_t count, int64_t bound);
  Tensor makeIntegers(const runtime::Parameter &parameter, Numbers sizes,
                      const Numbers &values);
  Tensor makeValues(const runtime::Parameter &parameter, Numbers sizes);
  Tensor makeCoordinates(const runtime::Parameter &parameter, int64_t count,
                         const Numbers &shape);

  GuardedMemory &memory;
  std::mt19937_64 random;
};

} // namespace mlir::segops::test

#endif // SEGOPS_TEST_SAFETY_INPUTS_H
