# add_unit_test(<name> <source>... LINK <library>...)
function(add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LINK")
  add_executable(segops-${name}-tests ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(segops-${name}-tests PRIVATE ${ARG_LINK} GTest::gtest_main)
  set_target_properties(segops-${name}-tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND segops-${name}-tests --gtest_brief=1)
endfunction()

# Linked without LLVM, which shows that the runtime needs none.
add_unit_test(runtime Runtime/LimitsTest.cpp Runtime/MemoryTest.cpp Runtime/ThreadPoolTest.cpp
  LINK SegopsRuntime)

add_unit_test(compiler
  Dialect/IR/BuilderTest.cpp Emulator/EmulatorTest.cpp Runtime/CallTest.cpp
  Runtime/CaptureTest.cpp Runtime/DeviceTest.cpp Embedding/Host/HostStepsTest.cpp
  LINK SegopsCAPIDialect SegopsCompiler SegopsStandInDriver)
segops_use_mlir(segops-compiler-tests)
set_property(SOURCE Runtime/DeviceTest.cpp PROPERTY COMPILE_DEFINITIONS
  SEGOPS_STAND_IN="$<TARGET_FILE:SegopsStandInDriver>")

add_unit_test(c-api Compiler/CAPITest.cpp Runtime/InvokeIntoTest.cpp LINK SegopsC)

find_package(CUDAToolkit QUIET)
find_library(SEGOPS_CUDA_STUB cuda NO_DEFAULT_PATH
  HINTS ${CUDAToolkit_LIBRARY_DIR}/stubs)
if(CUDAToolkit_FOUND AND SEGOPS_CUDA_STUB)
  add_unit_test(cuda-header Runtime/CudaHeaderTest.cpp LINK SegopsRuntime CUDA::toolkit)
  target_compile_definitions(segops-cuda-header-tests PRIVATE
    SEGOPS_CUDA_STUB="${SEGOPS_CUDA_STUB}")
endif()
