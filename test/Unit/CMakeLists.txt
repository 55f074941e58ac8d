# Linked without LLVM, which shows that the runtime needs none.
add_executable(segops-runtime-tests MemoryTest.cpp ThreadPoolTest.cpp)
target_link_libraries(segops-runtime-tests PRIVATE SegopsRuntime GTest::gtest_main)

add_executable(segops-compiler-tests BuilderTest.cpp CallTest.cpp)
target_link_libraries(segops-compiler-tests PRIVATE SegopsCompiler GTest::gtest_main)
segops_use_mlir(segops-compiler-tests)

foreach(suite runtime compiler)
  set_target_properties(segops-${suite}-tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${suite} COMMAND segops-${suite}-tests --gtest_brief=1)
endforeach()
