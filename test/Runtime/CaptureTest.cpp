//===- CaptureTest.cpp - Calls that do not wait, and CUDA graphs ----------===//

#include "Calls.h"

#include "Emulator/Emulator.h"
#include "Runtime/CUDA/DeviceProgram.h"

#include <bit>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::test;
using runtime::Stream;
using testing::IsSubstring;

namespace {
class Capture : public CallFixture {
protected:
  void SetUp() override {
    ASSERT_EQ(runtime::Device::open(emulator::getDriver(), 0, device).text, "");
    arena = Stream(*device).allocate(16 << 20);
  }

  void compile(StringRef name) {
    CallFixture::compile(name, {.target = Target::EmulatedCUDA}, device);
  }

  Tensor move(Tensor tensor, bool toDevice = true) {
    tensor.data = Stream(*device).clone(tensor.data, toDevice);
    return tensor;
  }
  Numbers fetch(const Tensor &tensor) {
    return getNumbers(move(tensor, false));
  }

  /// As a framework calls: on its stream, with its allocator.
  std::string queue(const std::vector<Tensor> &arguments, bool defers = true) {
    auto allocate = [&](int64_t size) {
      return Buffer::borrow(arena.data() +
                                std::exchange(used, used + size / 16 * 16 + 16),
                            size, /*onDevice=*/true);
    };
    Stream stream(*device, {handle, allocate, defers});
    environment.stream = &stream;
    std::string error = call(arguments);
    environment.stream = nullptr;
    numWaits = stream.numWaits;
    return error;
  }

  std::string check() {
    std::vector<uint64_t> words = Stream(*device).takeDeferredStatus();
    return words.empty()
               ? ""
               : runtime::DeviceProgram::describeFailure(*device, words.data())
                     .text;
  }

  /// The error of a call that is made under capture.
  std::string refuse(const std::vector<Tensor> &arguments, bool defers = true) {
    std::string error;
    emulator::capture(handle, [&] { error = queue(arguments, defers); });
    return error;
  }

  runtime::cuda::Stream handle =
      std::bit_cast<runtime::cuda::Stream>(uintptr_t{1});
  std::shared_ptr<runtime::Device> device;
  Buffer arena;
  int64_t used = 0, numWaits = 0;
};
} // namespace

TEST_F(Capture, OnlyACallThatReportsAtOnceWaits) {
  compile("pool");
  std::vector arguments = {move(makeVector({1})), move(makeVector({0}))};
  ASSERT_EQ(queue(arguments, /*defers=*/false), "");
  EXPECT_EQ(numWaits, 1);
  ASSERT_EQ(queue(arguments), "");
  EXPECT_EQ(numWaits, 0);
  EXPECT_EQ(check(), "");
}

TEST_F(Capture, AGraphSeesNewDataAndKeepsItsFirstError) {
  compile("scatter");
  std::vector arguments = {move(makeVector({9, 9})), move(makeVector({0})),
                           move(makeVector({8}))};
  auto set = [&](int32_t index, int32_t update) {
    Stream stream(*device, {handle});
    stream.copy(arguments[1].data, makeVector({index}).data);
    stream.copy(arguments[2].data, makeVector({update}).data);
  };
  ASSERT_EQ(queue(arguments), "");
  auto replay =
      emulator::capture(handle, [&] { EXPECT_EQ(queue(arguments), ""); });
  for (auto [index, update] : {std::pair(1, 7), {5, 1}, {3, 1}, {0, 1}}) {
    set(index, update);
    replay();
  }
  EXPECT_EQ(check(), "index 5 is not in [0, 2)");
  EXPECT_EQ(fetch(arguments[0]), Numbers({8, 7}));
  replay();
  EXPECT_EQ(check(), "");
  EXPECT_EQ(fetch(arguments[0]), Numbers({1, 7}));
}

TEST_F(Capture, WhatCannotBeCapturedSaysWhy) {
  compile("scatter");
  std::vector arguments = {move(makeVector({9, 9})), move(makeVector({0})),
                           move(makeVector({8}))};
  EXPECT_PRED_FORMAT2(IsSubstring, "has not been made once", refuse(arguments));
  ASSERT_EQ(queue(arguments), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "does not defer",
                      refuse(arguments, /*defers=*/false));
  arguments[2] = makeVector({8});
  EXPECT_PRED_FORMAT2(IsSubstring, "to or from the host", refuse(arguments));
  EXPECT_EQ(check(), "");
}

TEST_F(Capture, CompilingOpensNoContext) {
  int64_t before = emulator::countLiveObjects();
  std::shared_ptr<runtime::Device> other;
  ASSERT_EQ(runtime::Device::open(emulator::getDriver(), 0, other).text, "");
  EXPECT_EQ(emulator::countLiveObjects(), before);
}
