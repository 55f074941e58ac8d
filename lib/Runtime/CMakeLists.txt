# The runtime goes wherever compiled code does, so it uses nothing of LLVM.
add_library(SegopsRuntime STATIC
  ABI.cpp
  Call.cpp
  Function.cpp
  Memory.cpp
  ThreadPool.cpp
  UpdateLock.cpp)
target_link_libraries(SegopsRuntime PUBLIC Threads::Threads)
