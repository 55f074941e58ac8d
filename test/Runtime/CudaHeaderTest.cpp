//===- CudaHeaderTest.cpp - Our declarations against the toolkit's --------===//

#include "Runtime/CUDA/Driver.h"

#include <gtest/gtest.h>

#include <cuda.h>

using namespace mlir::segops::runtime;

namespace {
/// Our spelling of a type of `cuda.h`.
template <typename T>
struct Ours {
  using Type = std::conditional_t<
      std::is_enum_v<T> &&
          sizeof(std::conditional_t<std::is_enum_v<T>, T, int>) == sizeof(int),
      int, T>;
};
template <typename T>
struct Ours<T *> {
  using Type = typename Ours<T>::Type *;
};
template <typename T>
struct Ours<const T> {
  using Type = const typename Ours<T>::Type;
};
template <typename Result, typename... Parameters>
struct Ours<Result(Parameters...)> {
  using Type = typename Ours<Result>::Type(typename Ours<Parameters>::Type...);
};
#define SEGOPS_SAME(theirs, ours)                                              \
  template <>                                                                  \
  struct Ours<theirs> {                                                        \
    using Type = cuda::ours;                                                   \
  };
SEGOPS_SAME(CUcontext, Context)
SEGOPS_SAME(CUevent, Event)
SEGOPS_SAME(CUfunction, Function)
SEGOPS_SAME(CUmemoryPool, Pool)
SEGOPS_SAME(CUmemPoolProps, PoolProperties)
SEGOPS_SAME(CUmodule, Module)
SEGOPS_SAME(CUstream, Stream)
} // namespace

#define SEGOPS_QUOTE(text) #text

TEST(CudaHeader, DeclaresTheSameFunctions) {
  // The header renames a function that has a newer version. Only the timer's is
  // left alone, since its second version is too new for CUDA 12.1.
#define SEGOPS_CHECK(name, symbol, ...)                                        \
  EXPECT_TRUE((std::is_same_v<Ours<decltype(&(symbol))>::Type,                 \
                              decltype(cuda::Driver::name.function)>))         \
      << #symbol;                                                              \
  EXPECT_TRUE(std::string(#symbol) == SEGOPS_QUOTE(symbol) ||                  \
              std::string(#name) == "getElapsedTime")                          \
      << #symbol;
  SEGOPS_CUDA_FUNCTIONS(SEGOPS_CHECK)
#undef SEGOPS_CHECK
}

TEST(CudaHeader, HasTheSameConstants) {
#define SEGOPS_CHECK(name, theirs, value) EXPECT_EQ(cuda::name, theirs);
  SEGOPS_CUDA_CONSTANTS(SEGOPS_CHECK)
#undef SEGOPS_CHECK
}

TEST(CudaHeader, LaysOutPoolPropertiesAlike) {
  CUmemPoolProps theirs{};
  theirs.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  theirs.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  theirs.location.id = 7;
  cuda::PoolProperties ours;
  ours.device = 7;
  ASSERT_EQ(sizeof ours, sizeof theirs);
  EXPECT_EQ(std::string(reinterpret_cast<char *>(&ours), sizeof ours),
            std::string(reinterpret_cast<char *>(&theirs), sizeof theirs));
}

TEST(CudaHeader, NamesSymbolsThatTheDriverExports) {
  cuda::Driver driver;
  ASSERT_EQ(driver.load(SEGOPS_CUDA_STUB).text, "");
}
