//===- DeviceTest.cpp - The CUDA layer, against a stand-in driver ---------===//

#include "Calls.h"
#include "StandInDriver.h"

#include "Runtime/CUDA/DeviceProgram.h"

#include <thread>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::test;
namespace cuda = runtime::cuda;

namespace {
class Devices : public CallFixture {
protected:
  void SetUp() override {
    ASSERT_EQ(driver.load(SEGOPS_STAND_IN).text, "");
    ASSERT_EQ(runtime::Device::open(driver, 0, device).text, "");
  }

  void TearDown() override {
    standInFailAfter(-1, cuda::kSuccess);
    results.clear();
    function = {};
    device = nullptr;
    EXPECT_EQ(standInCountLiveObjects() - liveAtStart, lost);
  }

  void compile(StringRef name) {
    CallFixture::compile(name, {.target = Target::EmulatedCUDA}, device);
  }

  Tensor move(Tensor tensor, bool toDevice) {
    tensor.data = runtime::Stream(*device).clone(tensor.data, toDevice);
    return tensor;
  }
  Numbers fetch(const Tensor &tensor) {
    return getNumbers(move(tensor, false));
  }

  /// Fails each driver call of a call in turn, until the call needs no more.
  void
  failEachCall(function_ref<std::vector<Tensor>()> makeArguments,
               function_ref<void(const std::vector<Tensor> &)> checkResults) {
    for (int64_t allowed = 0;; ++allowed) {
      std::vector<Tensor> arguments = makeArguments();
      standInFailAfter(allowed, cuda::kLaunchFailed);
      std::string error = call(arguments);
      const char *failed = standInGetFailed();
      standInFailAfter(-1, cuda::kSuccess);
      if (!failed) {
        ASSERT_EQ(error, "");
        ASSERT_GT(allowed, 10);
        return;
      }
      // Without a context, a buffer cannot be freed.
      if (allowed > 0 && StringRef(failed).starts_with("cuCtxPush"))
        ++lost;
      // A fault in cleaning up is the next call's.
      if (error.empty())
        error = call(makeArguments());
      ASSERT_EQ(error, std::string(failed) +
                           " failed: the stand-in refuses (CUDA error 719)");
      arguments = makeArguments();
      ASSERT_EQ(call(arguments), "");
      checkResults(arguments);
      results.clear();
    }
  }

  int64_t liveAtStart = standInCountLiveObjects(), lost = 0;
  cuda::Driver driver;
  std::shared_ptr<runtime::Device> device;
};
} // namespace

TEST_F(Devices, OpeningNamesTheCallThatFails) {
  for (int64_t allowed = 0;; ++allowed) {
    std::shared_ptr<runtime::Device> other;
    standInFailAfter(allowed, cuda::kInvalidValue);
    std::string error = runtime::Device::open(driver, 0, other).text;
    if (other) {
      EXPECT_GT(allowed, 10);
      return;
    }
    ASSERT_TRUE(StringRef(error).starts_with(standInGetFailed())) << error;
  }
}

TEST_F(Devices, ThereMayBeTooFew) {
  std::shared_ptr<runtime::Device> other;
  EXPECT_EQ(runtime::Device::open(driver, 1, other).text,
            "there is no CUDA device 1, of 1");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "too old: it has no cu",
                      cuda::Driver().load("libm.so.6").text);
}

TEST_F(Devices, EachCallOfAScatterMayFail) {
  compile("twice");
  failEachCall(
      [] {
        return std::vector{makeVector({5, 5, 5}), makeVector({0}),
                           makeVector({2}), makeVector({1})};
      },
      [&](const std::vector<Tensor> &arguments) {
        EXPECT_EQ(getNumbers(arguments[0]), Numbers({1, 5, 1}));
        EXPECT_EQ(fetch(results[1]), Numbers({4, 0, 0}));
      });
}

TEST_F(Devices, EachCallOfTheFirstUseMayFail) {
  // Enough items for the kernel that asks for shared memory.
  Tensor at = makeVector(makeKeys(100, 2)),
         updates = makeVector(Numbers(100, 1));
  for (const char *symbol :
       {"cuStreamCreate", "cuMemAllocHost_v2", "cuMemsetD8Async",
        "cuModuleGetFunction", "cuFuncSetAttribute"}) {
    ASSERT_EQ(runtime::Device::open(driver, 0, device).text, "");
    compile("scatter");
    Tensor ref = makeVector({5, 5});
    setenv("SEGOPS_STAND_IN", (std::string(symbol) + "=1").c_str(), 1);
    std::string error = call({ref, at, updates});
    unsetenv("SEGOPS_STAND_IN");
    EXPECT_TRUE(StringRef(error).starts_with(symbol)) << error;
    EXPECT_EQ(getNumbers(ref), Numbers({5, 5}));
    ASSERT_EQ(call({ref, at, updates}), "");
    EXPECT_EQ(getNumbers(ref), Numbers({1, 1}));
  }
}

TEST_F(Devices, EachCallOfAJoinMayFail) {
  compile("join");
  failEachCall(
      [] { return std::vector{makeStrings({0, 1, 3}), makeVector({0, 0})}; },
      [&](const std::vector<Tensor> &) {
        Buffer bytes = move(results[0], false).data;
        EXPECT_EQ(std::string(bytes.as<char>().data(), bytes.size), "abc");
      });
}

TEST_F(Devices, RunningOutOfMemoryIsAnError) {
  compile("pool");
  int numShort = 0;
  for (int64_t allowed = 0;; ++allowed) {
    ASSERT_EQ(call({makeVector({1}), makeVector({0})}), "");
    results.clear();
    standInFailAfter(allowed, cuda::kOutOfMemory);
    std::string error = call({makeVector({1}), makeVector({0})});
    StringRef failed = standInGetFailed();
    standInFailAfter(-1, cuda::kSuccess);
    if (failed.empty())
      break;
    if (failed.starts_with("cuMemAllocFromPool"))
      numShort += StringRef(error).contains("out of memory");
    lost += allowed > 0 && failed.starts_with("cuCtxPush");
    runtime::Stream(*device).wait();
  }
  // Two arguments, the counts and the result.
  EXPECT_GE(numShort, 4);
}

TEST_F(Devices, BadDataLeavesRefAndTheDeviceAsTheyWere) {
  compile("scatter");
  Numbers at = makeKeys(5000, 100);
  Tensor updates = makeVector(Numbers(5000, -1));
  for (bool onDevice : {false, true}) {
    Tensor ref = makeVector(Numbers(100, 7));
    if (onDevice)
      ref = move(ref, true);
    at.back() = 100;
    EXPECT_EQ(call({ref, makeVector(at), updates}),
              "index 100 is not in [0, 100)");
    EXPECT_EQ(onDevice ? fetch(ref) : getNumbers(ref), Numbers(100, 7));
    at.back() = 0;
    ASSERT_EQ(call({ref, makeVector(at), updates}), "");
    EXPECT_EQ(results[0].data.data(), ref.data.data());
    EXPECT_EQ(onDevice ? fetch(ref) : getNumbers(ref), Numbers(100, -1));
  }
}

TEST_F(Devices, ArgumentsMayOverlapAndBeMisaligned) {
  compile("scatter");
  Tensor all = move(makeVector({9, 4, 3, 2, 1}), true);
  auto slice = [&](int64_t first) {
    Tensor part = all;
    part.sizes = {4};
    part.data = {{all.data.pointer, all.data.data() + 4 * first}, 16, true};
    return part;
  };
  for (int64_t first : {0, 1})
    ASSERT_EQ(call({slice(first), makeVector({3, 2, 1, 0}), slice(1 - first)}),
              "");
  EXPECT_EQ(fetch(all), Numbers({1, 2, 3, 2, 1}));
}

TEST_F(Devices, BadOffsetsAreFoundOnTheDevice) {
  compile("join");
  EXPECT_EQ(call({makeStrings({0, 9, 3}), makeVector({0, 0})}),
            "argument #0: a string runs from byte 0 to byte 9 of 3");
}

TEST_F(Devices, AFunctionForTheCPURefusesDeviceMemory) {
  CallFixture::compile("pool", {});
  EXPECT_EQ(call({makeVector({1}), move(makeVector({0}), true)}),
            "argument #1 is on a device, but the function is for the CPU");
}

TEST_F(Devices, ThreadsKeepTheirErrorsApart) {
  compile("scatter");
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int32_t number = 0; number < 4; ++number)
    threads.emplace_back([this, number] {
      for (int32_t round = 0; round < 20; ++round) {
        int32_t index = round % 2 ? 1 : 10 + number;
        std::vector<Tensor> own,
            arguments = {makeVector({5, 5}), makeVector({index}),
                         makeVector({number})};
        auto error = function.call(environment, arguments, own);
        EXPECT_EQ(error ? error->text : "",
                  round % 2
                      ? ""
                      : "index " + std::to_string(index) + " is not in [0, 2)");
        EXPECT_EQ(getNumbers(arguments[0]),
                  Numbers({5, round % 2 ? number : 5}));
      }
    });
}
