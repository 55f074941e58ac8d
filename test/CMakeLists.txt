set(SEGOPS_PYTHON python3 CACHE STRING
  "A Python with the packages of requirements-dev.txt")
find_program(SEGOPS_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})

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
