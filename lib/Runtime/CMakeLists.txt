# The runtime goes wherever compiled code does, so it uses nothing of LLVM.
add_library(SegopsRuntime STATIC
  ABI.cpp
  ArgumentList.cpp
  Call.cpp
  CUDA/Device.cpp
  CUDA/DeviceABI.cpp
  CUDA/DeviceCall.cpp
  CUDA/DeviceProgram.cpp
  CUDA/Driver.cpp
  CUDA/Stream.cpp
  Destinations.cpp
  Export.cpp
  Function.cpp
  Invoke.cpp
  Limits.cpp
  Memory.cpp
  Module.cpp
  Strides.cpp
  ThreadPool.cpp
  UpdateLock.cpp)
target_link_libraries(SegopsRuntime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# For segops-compile alone, since it names the descriptor of some object file.
add_library(SegopsLibraryEntry OBJECT Library.cpp)
target_compile_options(SegopsRuntime PRIVATE -ffunction-sections)
