//===- EmulatorTest.cpp - The faults that the emulator must notice --------===//

#include "Emulator/Emulator.h"
#include "Runtime/CUDA/DeviceProgram.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

#include <gtest/gtest.h>

#include <bit>
#include <set>

using namespace mlir::segops;
using runtime::Buffer;

static constexpr unsigned kThreads = 64;

namespace {
/// Runs the body of a kernel that has `%out`, 64 words, and its thread `%t`.
class Emulator : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(runtime::Device::open(emulator::getDriver(), 0, device));
  }

  /// The fault, or nothing.
  std::string run(const std::string &body, unsigned blocks = 1,
                  void *out = nullptr) {
    std::string source = R"(
      @tile = internal addrspace(3) global [64 x i32] undef
      define ptx_kernel void @kernel(ptr %out) {
        %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %own = getelementptr i32, ptr %out, i32 %t
        )" + body + "\n ret void }";
    llvm::LLVMContext context;
    llvm::SMDiagnostic diagnostic;
    auto module = llvm::parseAssemblyString(source, diagnostic, context);
    if (!module)
      return diagnostic.getMessage().str();
    std::string bitcode;
    llvm::raw_string_ostream os(bitcode);
    llvm::WriteBitcodeToFile(*module, os);
    std::shared_ptr<runtime::DeviceProgram> program;
    if (auto fault = runtime::DeviceProgram::load(
            device, emulator::makeImage(bitcode), {}, program))
      return fault.text;

    runtime::Stream stream(*device);
    Buffer buffer = stream.allocate(sizeof(int32_t) * kThreads);
    void *argument = out ? out : buffer.data();
    void *arguments = static_cast<void *>(&argument);
    stream.launch(program->getKernel(stream, "kernel", false), blocks, kThreads,
                  0, &arguments);
    Buffer host = stream.clone(buffer, /*onDevice=*/false);
    words.assign(host.as<int32_t>().begin(), host.as<int32_t>().end());
    return stream.getFault().text;
  }

  void expectFault(const std::string &body, const char *cause,
                   void *out = nullptr) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, run(body, 1, out));
  }

  std::shared_ptr<runtime::Device> device;
  std::vector<int32_t> words;
};
} // namespace

/// Each thread reads what the thread across from it has written.
static std::string mirror(const std::string &between) {
  return R"(%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %t
            store i32 %t, ptr addrspace(3) %mine
            )" +
         between + R"(
            %u = sub i32 63, %t
            %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %u
            %x = load i32, ptr addrspace(3) %theirs
            store i32 %x, ptr %own)";
}

static const std::string kBarrier =
    "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)";

/// Runs `then` in thread 5, and `otherwise` in the others.
static std::string branch(const std::string &then,
                          const std::string &otherwise = "") {
  return "%is = icmp eq i32 %t, 5\n br i1 %is, label %a, label %b\n a:\n" +
         then + "\n ret void\n b:\n" + otherwise;
}

TEST_F(Emulator, BarriersOrderSharedMemory) {
  ASSERT_EQ(run(mirror(kBarrier), 20), "");
  for (int32_t thread = 0; thread < 64; ++thread)
    EXPECT_EQ(words[thread], 63 - thread);
}

TEST_F(Emulator, AMissingBarrierReadsPoisonInOrdersThatVary) {
  std::set<std::vector<int32_t>> outcomes;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    emulator::configure({.seed = seed});
    ASSERT_EQ(run(mirror("")), "");
    EXPECT_EQ(std::ranges::count(words, 0x7FFF7FFF), 32);
    outcomes.insert(words);
  }
  EXPECT_GE(outcomes.size(), 3U);
}

TEST_F(Emulator, PoisonsFreshMemory) {
  ASSERT_EQ(run(""), "");
  EXPECT_EQ(words, std::vector<int32_t>(kThreads, 0x7FFF7FFF));
}

TEST_F(Emulator, ShufflesWithinEachWarp) {
  ASSERT_EQ(run("%x = call i32 @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 %t, i32 "
                "3, i32 0)\n"
                "store i32 %x, ptr %own"),
            "");
  for (int32_t thread = 0; thread < 64; ++thread)
    EXPECT_EQ(words[thread], thread % 32 < 3 ? thread : thread - 3);
}

TEST_F(Emulator, AnAtomicSumFlushesOnlyInGlobalMemory) {
  // The least subnormal has the bits of 1.
  ASSERT_EQ(run("store i32 1, ptr %own\n"
                "atomicrmw fadd ptr %own, float -0.0 monotonic"),
            "");
  EXPECT_EQ(words, std::vector<int32_t>(kThreads, 0));
  ASSERT_EQ(run(R"(%p = getelementptr i32, ptr addrspace(3) @tile, i32 %t
                   store i32 1, ptr addrspace(3) %p
                   atomicrmw fadd ptr addrspace(3) %p, float -0.0 monotonic
                   %x = load i32, ptr addrspace(3) %p
                   store i32 %x, ptr %own)"),
            "");
  EXPECT_EQ(words, std::vector<int32_t>(kThreads, 1));
}

TEST_F(Emulator, EachAtomicSumRounds) {
  ASSERT_EQ(run("store float 16777216.0, ptr %own\n"
                "atomicrmw fadd ptr %own, float 1.0 monotonic\n"
                "atomicrmw fadd ptr %own, float 1.0 monotonic"),
            "");
  EXPECT_EQ(std::bit_cast<float>(words[0]), 16777216.0F);
}

TEST_F(Emulator, ReportsDeadlocks) {
  std::string sync = "call void @llvm.nvvm.bar.warp.sync(i32 -1)";
  expectFault(branch(kBarrier), "deadlock: 1 threads wait at a barrier");
  expectFault(branch(sync), "1 wait for their warps, and 63 have returned");
  expectFault(branch(kBarrier, kBarrier), "threads wait at different barriers");
  expectFault(branch(sync, sync), "different instructions of one warp");
  EXPECT_EQ(run(mirror(kBarrier)), "");
}

TEST_F(Emulator, ReportsBadAccesses) {
  expectFault(
      "%p = getelementptr i32, ptr %own, i32 1\n store i32 0, ptr %p",
      "thread 63: an access of 4 bytes at offset 256 of a buffer of 256");
  expectFault("%p = getelementptr i32, ptr addrspace(3) @tile, i32 64\n"
              "atomicrmw add ptr addrspace(3) %p, i32 1 monotonic",
              "at offset 256");
  expectFault(branch("load <4 x i32>, ptr %own, align 16"),
              "which is not aligned to 16");
  std::array<int32_t, kThreads> onHost{};
  expectFault("store i32 0, ptr %own", "an address that is not the device's",
              onHost.data());
  std::byte *freed = runtime::Stream(*device).allocate(256).data();
  expectFault("store i32 0, ptr %own", "freed memory", freed);
}

TEST_F(Emulator, RefusesWhatItDoesNotKnow) {
  expectFault(R"(call void asm sideeffect "trap;", ""())",
              "this PTX is not emulated: trap;");
  expectFault("call i32 @llvm.nvvm.read.ptx.sreg.clock()",
              "clock is not emulated");
}

TEST_F(Emulator, KeepsDeviceMemoryFromTheHost) {
  Buffer buffer = runtime::Stream(*device).allocate(4);
  EXPECT_DEATH(*static_cast<volatile std::byte *>(buffer.data()) = std::byte{1},
               "");
}
