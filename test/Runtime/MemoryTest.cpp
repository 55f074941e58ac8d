//===- MemoryTest.cpp - Tests of the allocator ----------------------------===//

#include "Runtime/System/Memory.h"
#include "Runtime/Call/ABI.h"
#include "Runtime/Call/Strides.h"
#include "Runtime/System/Limits.h"

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <thread>

using namespace mlir::segops::runtime;
using Numbers = std::vector<int64_t>;

TEST(Memory, IsAlignedAndNeverNullOnSuccess) {
  for (int64_t size : {0, 1, 1000, 5 << 20}) {
    Buffer buffer = allocate(size);
    ASSERT_TRUE(buffer);
    EXPECT_EQ(buffer.size, size);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % kAlignment, 0U);
  }
}

TEST(Memory, RefusesWhatCannotFit) {
  EXPECT_FALSE(allocate(-1));
  EXPECT_FALSE(allocate(int64_t{1} << 60));
  EXPECT_FALSE(allocate(std::numeric_limits<int64_t>::max()));
}

TEST(Memory, ReusesALargeBlockOnlyOnceItIsFree) {
  constexpr int64_t kSize = 40 << 20;
  Buffer first = allocate(kSize);
  std::byte *address = first.data();
  address[kSize / 2] = std::byte{42};
  Buffer sharer = first;
  first = {};
  Buffer second = allocate(kSize);
  EXPECT_NE(second.data(), address);
  sharer = {};
  EXPECT_EQ(allocate(kSize).data()[kSize / 2], std::byte{42});
}

TEST(Memory, ReusesWhatAnotherThreadHasFreed) {
  constexpr int64_t kSize = 24 << 20;
  releaseFreedMemory();
  std::thread([] { allocate(kSize).data()[kSize / 2] = std::byte{7}; }).join();
  EXPECT_EQ(allocate(kSize).data()[kSize / 2], std::byte{7});
}

TEST(Memory, ByteSizeSeesOverflowBehindAZero) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_EQ(getByteSize(4, Numbers{}), 4);
  EXPECT_EQ(getByteSize(4, Numbers{kHuge, 0}), 0);
  EXPECT_EQ(getByteSize(4, Numbers{0, kHuge, kHuge}), std::nullopt);
  EXPECT_EQ(getByteSize(4, Numbers{0, -1}), std::nullopt);
}

TEST(Memory, CopiesWithStrides) {
  std::array<int16_t, 6> source = {0, 1, 2, 3, 4, 5}, dest = {};
  copyStrided(reinterpret_cast<std::byte *>(dest.data()), Numbers{2, 1},
              reinterpret_cast<std::byte *>(source.data()), Numbers{1, 3}, 2,
              Numbers{3, 2});
  EXPECT_EQ(dest, (std::array<int16_t, 6>{0, 3, 1, 4, 2, 5}));
}

/// The system would grant each of these, and kill whoever filled them all.
TEST(Memory, RefusesMoreThanThereIsInAll) {
  int64_t share = getMemoryLimit() / 8;
  std::vector<Buffer> blocks;
  while (blocks.size() < 9)
    blocks.push_back(allocate(share));
  EXPECT_FALSE(blocks.back());
  blocks.clear();
  EXPECT_TRUE(allocate(share));
}
