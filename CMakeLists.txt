cmake_minimum_required(VERSION 3.21)
project(segops VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(SKBUILD)
  set(SEGOPS_BUILD_TESTS OFF CACHE BOOL "")
endif()
option(SEGOPS_BUILD_TESTS "Configure the tests" ${PROJECT_IS_TOP_LEVEL})
option(SEGOPS_BUILD_PYTHON "Build the Python extension, which needs nanobind" OFF)
option(SEGOPS_SANITIZERS "Build the safety tests with Clang's sanitizers" OFF)

find_package(Threads REQUIRED)
find_package(MLIR CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "segops needs LLVM and MLIR 22. On Debian, install libmlir-22-dev, "
    "mlir-22-tools, llvm-22-dev and llvm-22-tools; elsewhere, set MLIR_DIR to "
    "the folder that holds MLIRConfig.cmake.")
endif()

list(APPEND CMAKE_MODULE_PATH
  ${PROJECT_SOURCE_DIR}/cmake ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# include/ has what is installed. Internal headers lie beside their sources.
include_directories(include lib)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${PROJECT_BINARY_DIR}/lib
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
# -fPIC for the tools too: they share one precompiled header with the libraries.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -fno-exceptions -fPIC)

include(AddSegops)
add_subdirectory(include/segops)
add_subdirectory(lib)
add_subdirectory(tools)
include(InstallSegops)
if(SEGOPS_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(SEGOPS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
