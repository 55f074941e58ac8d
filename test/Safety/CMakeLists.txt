# The runtime and the readers are compiled again, with sanitizers, as one file each. As
# objects they come before the archives that hold the plain ones.
get_target_property(runtime_sources SegopsRuntime SOURCES)
list(TRANSFORM runtime_sources PREPEND ${PROJECT_SOURCE_DIR}/lib/Runtime/)
set(reader_sources Elements Literal NpyReader NpyWriter Print Tensors Text)
list(TRANSFORM reader_sources REPLACE "(.+)" ${PROJECT_SOURCE_DIR}/tools/segops-run/\\1.cpp)
list(APPEND reader_sources ${PROJECT_SOURCE_DIR}/lib/Compiler/Source.cpp)

# add_sanitized(<name> <sanitizers> <source>...)
function(add_sanitized name sanitizers)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_dependencies(${name} SegopsIncGen)
  if(SEGOPS_SANITIZERS)
    # Generated functions do not carry the marks that `function` looks for.
    target_compile_options(${name} PRIVATE -O1 -gline-tables-only -fsanitize=${sanitizers}
      -fno-sanitize=function -fno-sanitize-recover=all)
    target_link_options(${name} INTERFACE -fsanitize=${sanitizers})
  endif()
endfunction()

add_sanitized(SegopsCheckedRuntime address,undefined ${runtime_sources})
add_sanitized(SegopsCheckedReaders address,undefined ${reader_sources})
set(checked SegopsCheckedReaders SegopsCheckedRuntime)

add_segops_tool(segops-run-checked segopsRunMain SegopsRunTool)
target_link_libraries(segops-run-checked PRIVATE ${checked})
add_pytest(checked-files Tools/test_files.py)
set_property(TEST checked-files APPEND PROPERTY ENVIRONMENT
  SEGOPS_RUN=$<TARGET_FILE:segops-run-checked>)

add_unit_test(safety Inputs.cpp PropertyTest.cpp
  ../Runtime/LimitsTest.cpp ../Runtime/MemoryTest.cpp ../Runtime/ThreadPoolTest.cpp
  LINK ${checked} SegopsToolSupport)
segops_use_mlir(segops-safety-tests)
set_property(SOURCE PropertyTest.cpp PROPERTY COMPILE_DEFINITIONS
  SEGOPS_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/")
set_property(TEST safety checked-files APPEND PROPERTY ENVIRONMENT
  ASAN_OPTIONS=allocator_may_return_null=1)

if(NOT SEGOPS_SANITIZERS)
  return()
endif()

# The rest is for ./dev torture.
add_sanitized(SegopsRaceCheckedRuntime thread
  ${runtime_sources} ../Runtime/MemoryTest.cpp ../Runtime/ThreadPoolTest.cpp)
add_executable(segops-race-tests EXCLUDE_FROM_ALL ${SEGOPS_EMPTY_SOURCE})
target_link_libraries(segops-race-tests PRIVATE SegopsRaceCheckedRuntime GTest::gtest_main)

add_sanitized(SegopsFuzzedReaders address,undefined,fuzzer ${reader_sources}
  ${PROJECT_SOURCE_DIR}/lib/Frontend/StableHLO/Attributes.cpp)
add_executable(segops-fuzzer EXCLUDE_FROM_ALL ReaderFuzzer.cpp)
target_link_libraries(segops-fuzzer PRIVATE SegopsFuzzedReaders SegopsCheckedRuntime)
segops_use_mlir(segops-fuzzer)
