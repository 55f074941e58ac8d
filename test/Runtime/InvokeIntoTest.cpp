//===- InvokeIntoTest.cpp - Strides and destinations, from C --------------===//

#include "Errors.h"

#include "segops-c/Compiler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

static constexpr std::string_view kLayouts = R"(
!rows = tensor<?x2xi32>
func.func @twice(%x: !rows) -> (!rows, !rows) {
  %0 = arith.addi %x, %x : !rows
  return %0, %0 : !rows, !rows
}
func.func @spaced(%x: !rows {segops.spaced_rows}) -> (!rows, !rows) {
  %0 = arith.addi %x, %x : !rows
  return %0, %x : !rows, !rows
}
func.func @add(%ref: !rows, %x: !rows) -> !rows {
  %at = arith.constant dense<1> : tensor<2xi32>
  %0 = segops.scatter_add %ref[%at], %x : !rows, tensor<2xi32>, !rows -> !rows
  return %0 : !rows
}
func.func @add_spaced(%ref: !rows {segops.spaced_rows}, %x: !rows) -> !rows {
  %0 = call @add(%ref, %x) : (!rows, !rows) -> !rows
  return %0 : !rows
})";

namespace {
using Elements = std::vector<int32_t>;

/// A matrix within some memory. Without strides, it is dense.
struct Matrix {
  int32_t *data = nullptr;
  std::vector<int64_t> strides = {};
  std::array<int64_t, 2> sizes = {2, 2};
  int32_t type = SegopsI32;
  uint32_t flags = 0;

  SegopsTensor get() const {
    return {type, flags, 2, sizes.data(), data, nullptr, 0, nullptr, nullptr};
  }
};

class InvokeInto : public testing::TestWithParam<SegopsTarget> {
protected:
  static void TearDownTestSuite() {
    for (const SegopsModule *&each : modules)
      segopsReleaseModule(std::exchange(each, nullptr));
  }

  void SetUp() override {
    SegopsCompileOptions options{};
    options.structSize = sizeof options;
    options.target = GetParam();
    if (!modules[GetParam()])
      ASSERT_EQ(take(segopsCompile(kLayouts.data(), kLayouts.size(), &options,
                                   &modules[GetParam()])),
                "");
    std::iota(table.begin(), table.end(), 0);
  }

  void TearDown() override {
    for (SegopsTensor &result : results)
      segopsReleaseTensor(&result);
  }

  /// Returns the error, and counts the bytes that the call allocates.
  std::string call(const char *name, const std::vector<Matrix> &arguments,
                   const std::vector<Matrix> &destinations = {}) {
    TearDown();
    std::vector<SegopsTensor> tensors, given;
    std::vector<const int64_t *> strides;
    for (const Matrix &each : arguments) {
      tensors.push_back(each.get());
      strides.push_back(each.strides.empty() ? nullptr : each.strides.data());
    }
    std::ranges::transform(destinations, std::back_inserter(given),
                           &Matrix::get);
    SegopsEnvironment environment{};
    environment.structSize = sizeof environment;
    environment.allocator = &(allocated = 0);
    environment.allocate = [](void *total, size_t size, size_t alignment) {
      *static_cast<size_t *>(total) += size;
      return std::aligned_alloc(alignment, size);
    };
    environment.deallocate = [](void *, void *data, size_t) {
      std::free(data);
    };
    const SegopsModule *module = modules[GetParam()];
    const SegopsFunction *function = segopsFindFunction(module, name);
    return take(given.empty()
                    ? segopsInvokeStrided(module, function, &environment,
                                          tensors.data(), strides.data(),
                                          std::ssize(tensors), results.data(),
                                          function->numResults)
                    : segopsInvokeInto(module, function, &environment,
                                       tensors.data(), strides.data(),
                                       std::ssize(tensors), given.data(),
                                       results.data(), function->numResults));
  }

  Elements getResult(size_t number) const {
    const auto *data = static_cast<int32_t *>(results[number].data);
    return {data, data + 2 * results[number].sizes[0]};
  }

  static inline std::array<const SegopsModule *, 3> modules = {};
  std::array<int32_t, 8> table = {};
  alignas(64) std::array<int32_t, 32> output = {};
  std::array<SegopsTensor, 2> results = {};
  size_t allocated = 0;
};
} // namespace

#define EXPECT_ERROR(error, expectedKind, text)                                \
  do {                                                                         \
    std::string found = error;                                                 \
    EXPECT_EQ(found.substr(0, 1), std::to_string(expectedKind)) << found;      \
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, found);                    \
  } while (false)

INSTANTIATE_TEST_SUITE_P(Targets, InvokeInto,
                         testing::Values(SegopsCPU, SegopsEmulatedCUDA));

TEST_P(InvokeInto, ReadsAnyStrides) {
  std::pair<Matrix, Elements> cases[] = {
      {{&table[1], {2, 1}}, {2, 4, 6, 8}},
      {{&table[1], {4, 1}}, {2, 4, 10, 12}},
      {{&table[1], {1, 4}}, {2, 10, 4, 12}},
      {{&table[7], {-4, -2}}, {14, 10, 6, 2}},
      {{&table[1], {0, 1}}, {2, 4, 2, 4}},
      {{&table[1], {1, 1}}, {2, 4, 4, 6}},
      {{nullptr, {INT64_MIN, 7}, {0, 2}}, {}}};
  for (const char *name : {"twice", "spaced"})
    for (const auto &[matrix, expected] : cases) {
      ASSERT_EQ(call(name, {matrix}), "");
      EXPECT_EQ(getResult(0), expected) << name;
    }
}

TEST_P(InvokeInto, UpdatesAStridedArgument) {
  Elements ones(4, 1);
  for (const char *name : {"add", "add_spaced"}) {
    ASSERT_EQ(call(name, {{&table[1], {4, 1}}, {ones.data()}}), "");
    EXPECT_EQ(results[0].data, &table[1]);
    ASSERT_EQ(call(name, {{&table[7], {-3, -4}}, {ones.data()}}), "");
    EXPECT_EQ(results[0].data, &table[7]);
  }
  EXPECT_EQ(table, (std::array{4, 1, 2, 3, 8, 9, 10, 7}));
}

TEST_P(InvokeInto, ReadsTheOldValuesOfWhatItUpdates) {
  ASSERT_EQ(call("add_spaced", {{&table[1], {4, 1}}, {&table[1], {4, 1}}}), "");
  EXPECT_EQ(table, (std::array{0, 1, 2, 3, 4, 11, 14, 7}));
}

TEST_P(InvokeInto, RefusesBadStrides) {
  for (int64_t stride : {INT64_MAX, INT64_MIN, INT64_MAX / 4})
    EXPECT_ERROR(call("twice", {{&table[1], {stride, 1}}}), SegopsBadValue,
                 "argument #0: a stride is too large");
  for (int64_t stride : {0, 1})
    EXPECT_ERROR(call("add", {{&table[1], {stride, 1}}, {&output[1]}}),
                 SegopsBadValue, "its elements share memory");
  EXPECT_ERROR(
      call("twice", {{&table[1], {4, 1}, {2, 2}, SegopsI32, SegopsOnDevice}}),
      SegopsBadType, "only numbers on the host");
}

TEST_P(InvokeInto, GivesEachResultItsOwnMemory) {
  ASSERT_EQ(call("twice", {{&table[1]}}), "");
  EXPECT_NE(results[0].data, results[1].data);
  EXPECT_EQ(getResult(1), (Elements{2, 4, 6, 8}));
}

TEST_P(InvokeInto, WritesIntoDestinations) {
  for (size_t first : {0, 1}) {
    output.fill(-1);
    ASSERT_EQ(call("twice", {{&table[1]}}, {{&output[first]}, {&output[16]}}),
              "");
    EXPECT_EQ(results[0].data, &output[first]);
    EXPECT_EQ(results[1].data, &output[16]);
    EXPECT_EQ(getResult(0), (Elements{2, 4, 6, 8}));
    EXPECT_EQ(getResult(1), getResult(0));
    EXPECT_EQ(std::ranges::count(output, -1), 24);
  }
  ASSERT_EQ(call("twice", {{&table[2]}}, {{}, {output.data()}}), "");
  EXPECT_NE(results[0].data, output.data());
  EXPECT_EQ(getResult(1), (Elements{4, 6, 8, 10}));
}

TEST_P(InvokeInto, SparesCopiesOnTheCPU) {
  if (GetParam() != SegopsCPU)
    GTEST_SKIP();
  auto getAllocated = [&](const char *name, size_t first) {
    EXPECT_EQ(
        call(name, {{&table[1], {4, 1}}}, {{&output[first]}, {&output[16]}}),
        "");
    return allocated;
  };
  EXPECT_EQ(getAllocated("spaced", 0), 0U);
  EXPECT_EQ(getResult(1), (Elements{1, 2, 5, 6}));
  EXPECT_EQ(getAllocated("spaced", 1), 64U);
  EXPECT_EQ(getAllocated("twice", 0), 64U);
}

TEST_P(InvokeInto, RefusesBadDestinations) {
  auto into = [&](const Matrix &destination) {
    return call("twice", {{&table[1]}}, {destination, {&output[16]}});
  };
  int32_t *data = output.data();
  EXPECT_ERROR(into({data, {}, {2, 2}, SegopsF32}), SegopsBadType,
               "the destination of result #0 is a tensor<2x2xf32>, but the "
               "result is a tensor<?x2xi32>");
  EXPECT_ERROR(into({data, {}, {1, 4}}), SegopsBadValue,
               "is a tensor<1x4xi32>, but the result is a tensor<?x2xi32>");
  EXPECT_ERROR(into({data, {}, {1, 2}}), SegopsBadValue,
               "is a tensor<1x2xi32>, but the result is a tensor<2x2xi32>");
  EXPECT_EQ(output[2], 0);
  EXPECT_ERROR(into({data, {}, {-1, 2}}), SegopsBadValue, "negative");
  EXPECT_ERROR(into({data, {}, {2, 2}, SegopsI32, SegopsReadOnly}),
               SegopsBadValue, "read-only");
  EXPECT_ERROR(into({&table[4]}), SegopsBadValue, "result #0 overlaps");
  EXPECT_ERROR(into({&output[13]}), SegopsBadValue, "result #1 overlaps");
  EXPECT_ERROR(call("add", {{table.data()}, {&table[4]}}, {{data}}),
               SegopsBadType, "must be null");
  if (GetParam() == SegopsCPU)
    EXPECT_ERROR(into({data, {}, {2, 2}, SegopsI32, SegopsOnDevice}),
                 SegopsBadValue, "the function is for the CPU");
  EXPECT_EQ(results[0].data, nullptr);
}
