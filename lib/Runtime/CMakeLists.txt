# The runtime goes wherever compiled code does, so it uses nothing of LLVM.
set(sources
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
  System/Features.cpp
  System/Limits.cpp
  System/Memory.cpp
  System/ThreadPool.cpp)
add_library(SegopsRuntime STATIC ${sources})
target_link_libraries(SegopsRuntime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# For segops-compile alone, since it names the descriptor of some object file.
add_library(SegopsLibraryEntry OBJECT CAPI/Library.cpp)
target_compile_options(SegopsRuntime PRIVATE -ffunction-sections)

# Both again for `segops-compile --triple`, if Clang finds a C++ library for that.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} --target=aarch64-linux-gnu -print-file-name=libstdc++.a
    OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(library MATCHES aarch64)
    add_library(SegopsRuntimeAArch64 OBJECT ${sources} CAPI/Library.cpp)
    target_compile_options(SegopsRuntimeAArch64 PRIVATE
      --target=aarch64-linux-gnu -ffunction-sections)
    set_target_properties(SegopsRuntimeAArch64 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endif()
