set(SEGOPS_PYTHON python3 CACHE STRING
  "A Python with the packages of requirements-dev.txt")
find_program(SEGOPS_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})

add_library(SegopsStandInDriver SHARED Runtime/StandInDriver.cpp)
target_link_libraries(SegopsStandInDriver PRIVATE SegopsEmulator)
# Its emulator is its own, apart from that of a program that loads it.
target_link_options(SegopsStandInDriver PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(SegopsStandInDriver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)

add_library(SegopsCudaWrappers SHARED Embedding/Host/CudaWrappers.cpp)
target_link_libraries(SegopsCudaWrappers PRIVATE SegopsEmulator SegopsRuntime)
set_target_properties(SegopsCudaWrappers PROPERTIES OUTPUT_NAME cuda_wrappers
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${SEGOPS_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})

# Without its bytecode, importing the frameworks takes most of a minute each time.
set(environment SEGOPS_RUN=$<TARGET_FILE:segops-run> PYTHONPATH=${PROJECT_BINARY_DIR}/site
  PYTHONDONTWRITEBYTECODE=)

# add_pytest(<name> <folder>...)
function(add_pytest name)
  add_test(NAME ${name} COMMAND ${SEGOPS_PYTHON} -m pytest -q -rfEs -n auto ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()
add_pytest(random Random)
add_pytest(pytest Embedding Frontend Target Tools)

find_package(GTest)
if(GTest_FOUND)
  include(UnitTests.cmake)
  add_subdirectory(Safety)
else()
  message(WARNING "GoogleTest was not found, so the unit tests are left out")
endif()

# The Python tests use the wheel, which is packed from this same build.
if(SEGOPS_BUILD_PYTHON)
  add_test(NAME wheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/Python/install-wheel.sh
    ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  add_pytest(python Python)
  set_tests_properties(wheel PROPERTIES FIXTURES_SETUP wheel RUN_SERIAL ON)
  set_tests_properties(python PROPERTIES FIXTURES_REQUIRED wheel)
endif()

# test/Embedding builds the examples against an installed copy. They are compiled
# here too, for clang-tidy, and so are the C files of test/Embedding/Host.
set(examples ${PROJECT_SOURCE_DIR}/examples)
add_custom_command(OUTPUT pool.h DEPENDS segops-compile ${examples}/pool.mlir
  COMMAND segops-compile ${examples}/pool.mlir -o libpool.so --header=pool.h)
foreach(source ${examples}/host/main.c Embedding/Host/BadData.c Embedding/Host/CountingOpenMP.c
    Embedding/Host/Replay.c Embedding/Host/Support.c)
  get_filename_component(name ${source} NAME_WE)
  add_library(host-${name} OBJECT ${source})
endforeach()
foreach(source c-api/run.c c-api/lower.c compiler/Toy.cpp host/Compiler.cpp library/main.c)
  get_filename_component(name ${source} NAME_WE)
  add_library(example-${name} OBJECT ${examples}/${source})
  add_dependencies(example-${name} SegopsIncGen)
endforeach()
target_sources(example-main PRIVATE pool.h)
target_include_directories(example-main SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

list(GET MLIR_INCLUDE_DIRS 0 mlir_include)
set(generate_docs ${SEGOPS_PYTHON} ${PROJECT_SOURCE_DIR}/utils/docgen/dialect_reference.py
  --tblgen ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen --include ${mlir_include}
  --runner $<TARGET_FILE:segops-run>)
add_custom_target(segops-docs COMMAND ${generate_docs} DEPENDS segops-run)
add_test(NAME docs COMMAND ${generate_docs} --check)

# ./dev test --quick builds and runs only these.
add_custom_target(segops-quick-tests DEPENDS
  segops-compile segops-opt segops-run SegopsStandInDriver)
set_tests_properties(docs lit random PROPERTIES LABELS quick)
