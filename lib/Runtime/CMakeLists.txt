# The runtime goes wherever compiled code does, so it uses nothing of LLVM.
add_library(SegopsRuntime STATIC
  Call/ABI.cpp
  Call/ArgumentList.cpp
  Call/Call.cpp
  Call/Destinations.cpp
  Call/Function.cpp
  Call/Module.cpp
  Call/Strides.cpp
  Call/UpdateLock.cpp
  CAPI/Export.cpp
  CAPI/Invoke.cpp
  CUDA/Device.cpp
  CUDA/DeviceABI.cpp
  CUDA/DeviceCall.cpp
  CUDA/DeviceProgram.cpp
  CUDA/Driver.cpp
  CUDA/Stream.cpp
  System/Limits.cpp
  System/Memory.cpp
  System/ThreadPool.cpp)
target_link_libraries(SegopsRuntime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# For segops-compile alone, since it names the descriptor of some object file.
add_library(SegopsLibraryEntry OBJECT CAPI/Library.cpp)
target_compile_options(SegopsRuntime PRIVATE -ffunction-sections)
