//===- CAPITest.cpp - libsegops, as its callers see it --------------------===//

#include "../Runtime/Errors.h"

#include "segops-c/Compiler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>

static const std::string kProgram = R"(
func.func @pool(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?xf32> {
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func @lower(%ref: tensor<2xi32>, %at: tensor<?xi32>) -> tensor<2xi32> {
  %0 = segops.scatter_min %ref[%at], %at : tensor<2xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
func.func private @hidden() { return })";

static SegopsTensor view(int32_t type, void *data, const int64_t *length) {
  SegopsTensor tensor{};
  tensor.type = type;
  tensor.rank = length ? 1 : 0;
  tensor.sizes = length;
  tensor.data = data;
  return tensor;
}

namespace {
/// Four ones in each segment, enough for several tasks.
struct Pooling {
  Pooling() {
    for (int64_t i = 0; i < length; ++i)
      ids[i] = static_cast<int32_t>(i * 7919 % numSegments);
  }

  std::string run(const SegopsModule *module,
                  const SegopsEnvironment *environment = nullptr) {
    SegopsTensor result{};
    std::string error =
        take(segopsInvoke(segopsFindFunction(module, "pool"), environment,
                          arguments, 3, &result, 1));
    const auto *data = static_cast<float *>(result.data);
    if (error.empty() &&
        std::count(data, data + result.sizes[0], 2.0F) != numSegments)
      error = "wrong";
    segopsReleaseTensor(&result);
    return error;
  }

  int64_t length = 400000, numSegments = length / 4;
  std::vector<float> data = std::vector<float>(length, 1);
  std::vector<int32_t> ids = std::vector<int32_t>(length);
  SegopsTensor arguments[3] = {view(SegopsF32, data.data(), &length),
                               view(SegopsI32, ids.data(), &length),
                               view(SegopsI64, &numSegments, nullptr)};
};

class CAPI : public testing::Test {
protected:
  static void SetUpTestSuite() {
    ASSERT_EQ(
        take(segopsCompile(kProgram.data(), kProgram.size(), nullptr, &module)),
        "");
  }
  static void TearDownTestSuite() { segopsReleaseModule(module); }

  CAPI() { environment.structSize = sizeof environment; }

  static inline const SegopsModule *module = nullptr;
  SegopsEnvironment environment{};
  Pooling pooling;
};
} // namespace

TEST_F(CAPI, DescribesItsFunctions) {
  EXPECT_EQ(module->abiVersion, SEGOPS_ABI_VERSION);
  EXPECT_EQ(module->numFunctions, 2);
  EXPECT_EQ(segopsFindFunction(module, "hidden"), nullptr);
  const SegopsFunction *lower = segopsFindFunction(module, "lower");
  ASSERT_EQ(lower->numArguments, 2);
  EXPECT_EQ(lower->arguments[0].type, SegopsI32);
  EXPECT_EQ(lower->arguments[0].sizes[0], 2);
  EXPECT_EQ(lower->arguments[0].tiedTo, 0);
  EXPECT_EQ(lower->arguments[1].sizes[0], -1);
  EXPECT_EQ(lower->arguments[1].tiedTo, -1);
}

/// Compiled libraries depend on these for good.
TEST_F(CAPI, KeepsItsLayout) {
  EXPECT_EQ(sizeof(SegopsTensor), 64U);
  EXPECT_EQ(offsetof(SegopsTensor, numBytes), 40U);
  EXPECT_EQ(sizeof(SegopsParameter), 24U);
  EXPECT_EQ(offsetof(SegopsError, release), 24U);
  EXPECT_EQ(offsetof(SegopsFunction, invoke), 40U);
  EXPECT_EQ(offsetof(SegopsFunction, invokeInto), 48U);
  EXPECT_EQ(offsetof(SegopsModule, release), 24U);
  EXPECT_EQ(offsetof(SegopsEnvironment, stream), 64U);
  EXPECT_EQ(offsetof(SegopsCompileOptions, cacheDirectory), 32U);
  EXPECT_EQ(SegopsString, 16);
}

TEST_F(CAPI, CallsAModuleOfVersion1OnlyInTheOldWay) {
  SegopsFunction function = *module->functions[0];
  function.invoke = [](const SegopsFunction *, auto... rest) {
    return segopsInvoke(module->functions[0], rest...);
  };
  function.invokeInto = nullptr;
  const SegopsFunction *functions[] = {&function};
  SegopsModule old = {1, 1, functions, nullptr, nullptr};
  EXPECT_EQ(pooling.run(&old), "");
  SegopsTensor result{};
  EXPECT_PRED_FORMAT2(
      testing::IsSubstring, "2  the module is of version 1",
      take(segopsInvokeStrided(&old, &function, nullptr, pooling.arguments,
                               nullptr, 3, &result, 1)));
}

TEST_F(CAPI, ReadsOnlyAsMuchOfAStructAsItsSizeSays) {
  environment.numThreads = -1;
  EXPECT_EQ(pooling.run(module, &environment),
            "1 source:2:1 the number of threads, -1, is not in [0, 1024]");
  environment.structSize = sizeof(size_t);
  EXPECT_EQ(pooling.run(module, &environment), "");
}

TEST_F(CAPI, ReportsBadPrograms) {
  SegopsCompileOptions options{};
  options.structSize = sizeof options;
  options.sourceName = "x.mlir";
  const SegopsModule *other = nullptr;
  EXPECT_EQ(take(segopsCompile("\n}", 2, &options, &other)),
            "4 x.mlir:2:1 expected operation name in quotes");
  options.target = 9;
  EXPECT_EQ(take(segopsCompile("", 0, &options, &other)),
            "1  there is no target 9");
  EXPECT_EQ(take(segopsCompile("", 0, nullptr, nullptr))[0], '2');
  EXPECT_EQ(other, nullptr);
}

TEST_F(CAPI, RefusesMalformedArguments) {
  const int64_t negative = -1;
  auto expectFault = [&](const char *cause, auto change) {
    SegopsTensor good = pooling.arguments[1];
    change(pooling.arguments[1]);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, pooling.run(module));
    pooling.arguments[1] = good;
  };
  expectFault("2 source:2:1 argument #1: there is no type -3",
              [](auto &t) { t.type = -3; });
  expectFault("2 source:2:1 argument #1: expected tensor<?xi32>",
              [](auto &t) { t.type = SegopsF32; });
  expectFault("its rank", [](auto &t) { t.rank = INT64_MAX; });
  expectFault("no sizes", [](auto &t) { t.sizes = nullptr; });
  expectFault("negative", [&](auto &t) { t.sizes = &negative; });
  expectFault("null", [](auto &t) { t.data = nullptr; });
  expectFault("aligned",
              [](auto &t) { t.data = static_cast<char *>(t.data) + 1; });
  expectFault("on a device", [](auto &t) { t.flags = SegopsOnDevice; });
  EXPECT_EQ(
      take(segopsInvoke(module->functions[0], nullptr, pooling.arguments, 2,
                        nullptr, 1)),
      "2 source:2:1 expected 3 arguments and 1 results, but found 2 and 0");
  pooling.ids.back() = 1 << 30;
  EXPECT_EQ(
      pooling.run(module),
      "1 source:3:8 segment id 1073741824 is not below num_segments, 100000");
}

TEST_F(CAPI, UpdatesInPlaceUnlessReadOnly) {
  int64_t length = 2;
  int32_t ref[] = {5, 5}, at[] = {1, 1};
  SegopsTensor result{}, arguments[] = {view(SegopsI32, ref, &length),
                                        view(SegopsI32, at, &length)};
  arguments[0].flags = SegopsReadOnly;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "read-only",
                      take(segopsInvoke(module->functions[1], nullptr,
                                        arguments, 2, &result, 1)));
  arguments[0].flags = 0;
  ASSERT_EQ(take(segopsInvoke(module->functions[1], nullptr, arguments, 2,
                              &result, 1)),
            "");
  EXPECT_EQ(result.data, ref);
  EXPECT_EQ(ref[1], 1);
  segopsReleaseTensor(&result);
  segopsReleaseTensor(&result);
}

TEST_F(CAPI, UsesTheCallersAllocator) {
  struct Heap {
    std::mutex mutex;
    std::map<void *, size_t> live;
    int allowed = 0;
  } heap;
  environment.allocator = &heap;
  environment.allocate = [](void *self, size_t size,
                            size_t alignment) -> void * {
    Heap &own = *static_cast<Heap *>(self);
    std::scoped_lock lock(own.mutex);
    return own.allowed-- > 0
               ? own.live.emplace(std::aligned_alloc(alignment, size), size)
                     .first->first
               : nullptr;
  };
  EXPECT_EQ(pooling.run(module, &environment)[0], '2');
  environment.deallocate = [](void *self, void *data, size_t size) {
    Heap &own = *static_cast<Heap *>(self);
    std::scoped_lock lock(own.mutex);
    EXPECT_EQ(own.live.extract(data).mapped(), size);
    std::free(data);
  };
  for (int allowed : {0, 3, 1000}) {
    heap.allowed = allowed;
    EXPECT_EQ(pooling.run(module, &environment).substr(0, 1),
              allowed < 1000 ? "3" : "");
    EXPECT_TRUE(heap.live.empty());
  }
}

TEST_F(CAPI, UsesTheCallersPoolInAnyOrder) {
  int64_t numTasks = 0;
  environment.numThreads = 5;
  environment.pool = &numTasks;
  environment.parallelFor = [](void *pool, int64_t count,
                               void (*task)(void *, int64_t), void *closure) {
    *static_cast<int64_t *>(pool) += count;
    while (count-- > 0)
      task(closure, count);
  };
  EXPECT_EQ(pooling.run(module, &environment), "");
  EXPECT_GT(numTasks, 5);
  pooling.ids.front() = 100001;
  pooling.ids.back() = 100002;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "id 100001",
                      pooling.run(module, &environment));
}

TEST_F(CAPI, CompilesAndCallsOnManyThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int32_t number = 0; number < 4; ++number)
    threads.emplace_back([number] {
      SegopsCompileOptions options{};
      options.structSize = sizeof options;
      options.target = number == 0 ? SegopsEmulatedCUDA : SegopsCPU;
      const SegopsModule *own = nullptr;
      ASSERT_EQ(
          take(segopsCompile(kProgram.data(), kProgram.size(), &options, &own)),
          "");
      Pooling work;
      for (const SegopsModule *each : {own, module, module})
        EXPECT_EQ(work.run(each), "");
      segopsReleaseModule(own);
    });
}
