//===- CallTest.cpp - What a caller of compiled code sees -----------------===//

#include "Calls.h"

#include <numeric>
#include <thread>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::test;

namespace {
/// Takes whether to use the portable lowering.
class Calls : public test::CallFixture,
              public testing::WithParamInterface<bool> {
protected:
  void compile(StringRef name) {
    CallFixture::compile(name, {.portable = GetParam()});
  }

  /// Fails each allocation of a call in turn, until the call needs no more.
  void failEachAllocation(const std::vector<Tensor> &arguments,
                          function_ref<void()> afterFailure) {
    for (size_t allowed = 0;; ++allowed) {
      size_t requests = 0;
      std::vector<std::weak_ptr<std::byte>> given;
      environment.allocate = [&](int64_t size) {
        Buffer buffer =
            requests++ == allowed ? Buffer() : runtime::allocate(size);
        given.push_back(buffer.pointer);
        return buffer;
      };
      std::string error = call(arguments);
      if (requests <= allowed) {
        EXPECT_EQ(error, "");
        return;
      }
      ASSERT_TRUE(StringRef(error).contains("out of memory")) << error;
      ASSERT_TRUE(
          llvm::all_of(given, [](auto &each) { return each.expired(); }));
      afterFailure();
    }
  }
};
} // namespace

INSTANTIATE_TEST_SUITE_P(Lowerings, Calls, testing::Bool());

/// Items and rows that lead to the small, few-keys and many-keys strategies.
static constexpr std::array<std::pair<int64_t, int64_t>, 3> kSizes = {
    {{5, 50}, {200000, 50}, {200000, 300000}}};

TEST_P(Calls, ScatterUpdatesTheCallersBuffer) {
  compile("scatter");
  Tensor ref = makeVector({5, 5, 5});
  ASSERT_EQ(call({ref, makeVector({2, 0}), makeVector({1, 9})}), "");
  EXPECT_EQ(getNumbers(ref), (Numbers{5, 5, 1}));
  EXPECT_EQ(results[0].data.data(), ref.data.data());
}

TEST_P(Calls, ABadLastIndexLeavesRefAsItWas) {
  compile("scatter");
  for (auto [count, rows] : kSizes) {
    Numbers old(rows, 9), keys = makeKeys(count, rows);
    keys.back() = -7;
    Tensor ref = makeVector(old);
    EXPECT_EQ(call({ref, makeVector(keys), makeVector(Numbers(count, 1))}),
              "index -7 is not in [0, " + std::to_string(rows) + ")");
    EXPECT_TRUE(getNumbers(ref) == old);
  }
}

TEST_P(Calls, NoOtherOpBorrowsTheCallersBuffer) {
  compile("twice");
  Tensor ref = makeVector({5, 5}), first = makeVector({0}),
         updates = makeVector({2});
  EXPECT_EQ(call({ref, first, makeVector({9}), updates}),
            "index 9 is not in [0, 2)");
  Numbers left = getNumbers(ref);
  EXPECT_TRUE(left == (Numbers{5, 5}) || left == (Numbers{2, 5})) << left[0];

  ref = makeVector({5, 5});
  ASSERT_EQ(call({ref, first, makeVector({1}), updates}), "");
  EXPECT_EQ(getNumbers(ref), (Numbers{2, 2}));
  EXPECT_EQ(getNumbers(results[1]), (Numbers{3, 0}));
}

TEST_P(Calls, AFailedAllocationLeavesRefAsItWas) {
  compile("scatter");
  for (auto [count, rows] : kSizes) {
    Numbers old(rows, 9);
    Tensor ref = makeVector(old);
    failEachAllocation(
        {ref, makeVector(makeKeys(count, rows)), makeVector(Numbers(count, 1))},
        [&] { ASSERT_TRUE(getNumbers(ref) == old); });
    EXPECT_EQ(getNumbers(ref)[0], 1);
  }
}

TEST_P(Calls, AFailedAllocationLeaksNothing) {
  int failures = 0;
  compile("pool");
  failEachAllocation(
      {makeVector(Numbers(100000, 2)), makeVector(makeKeys(100000, 300000))},
      [&] { ++failures; });
  EXPECT_EQ(results[0].data.as<float>()[7919], 2.0F);
  compile("join");
  failEachAllocation({makeStrings({0, 1, 3}), makeVector({0, 0})},
                     [&] { ++failures; });
  EXPECT_EQ(results[0].getString(0), "abc");
  EXPECT_EQ(results[1].getString(1), "bc");
  EXPECT_GT(failures, 8);
}

TEST_P(Calls, AnInputThatOverlapsRefIsReadAsItWas) {
  compile("scatter");
  Tensor ref = makeVector({1, 5, 9});
  ASSERT_EQ(call({ref, makeVector({1, 2, 0}), ref}), "");
  EXPECT_EQ(getNumbers(ref), (Numbers{1, 1, 5}));
}

TEST_P(Calls, BadArgumentsAreRefused) {
  compile("join");
  Tensor ids = makeVector({0, 0});
  EXPECT_EQ(call({makeStrings({0, 2, 1}), ids}),
            "argument #0: a string runs from byte 2 to byte 1 of 3");
  EXPECT_EQ(call({makeStrings({0, 2, 4}), ids}),
            "argument #0: a string runs from byte 2 to byte 4 of 3");
  EXPECT_EQ(call({ids}), "expected 2 arguments, but found 1");
  ids.sizes = {3};
  EXPECT_EQ(
      call({makeStrings({0, 1, 2}), ids}),
      "argument #1: its buffer does not have the size of a tensor<3xi32>");
}

TEST_P(Calls, LockedCallsLoseNoUpdate) {
  compile("decrement");
  constexpr int kRows = 20000, kCalls = 300;
  std::vector<Tensor> arguments = {makeVector(Numbers(kRows, 0)),
                                   makeVector(Numbers(kRows)),
                                   makeVector(Numbers(kRows, 1))};
  std::span<int32_t> at = arguments[1].data.as<int32_t>();
  std::iota(at.begin(), at.end(), 0);
  auto work = [&] {
    std::vector<Tensor> own;
    for (int i = 0; i < kCalls; ++i)
      ASSERT_FALSE(function.call(environment, arguments, own));
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_TRUE(getNumbers(arguments[0]) == Numbers(kRows, -2 * kCalls));
}
