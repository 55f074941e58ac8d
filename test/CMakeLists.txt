set(SEGOPS_PYTHON python3 CACHE STRING
  "A Python with the packages of requirements-dev.txt")
find_program(SEGOPS_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})

add_library(SegopsStandInDriver SHARED Unit/StandInDriver.cpp)
target_link_libraries(SegopsStandInDriver PRIVATE SegopsEmulator)
# Its emulator is its own, apart from that of a program that loads it.
target_link_options(SegopsStandInDriver PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(SegopsStandInDriver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${SEGOPS_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})

find_package(GTest)
if(GTest_FOUND)
  add_subdirectory(Unit)
else()
  message(WARNING "GoogleTest was not found, so the unit tests are left out")
endif()

add_test(NAME pytest
  COMMAND ${SEGOPS_PYTHON} -m pytest -q -n auto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(pytest PROPERTIES
  ENVIRONMENT SEGOPS_RUN=$<TARGET_FILE:segops-run>)

list(GET MLIR_INCLUDE_DIRS 0 mlir_include)
set(generate_docs ${SEGOPS_PYTHON} ${PROJECT_SOURCE_DIR}/utils/generate_docs.py
  --tblgen ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen --include ${mlir_include})
add_custom_target(segops-docs COMMAND ${generate_docs})
add_test(NAME docs COMMAND ${generate_docs} --check)
