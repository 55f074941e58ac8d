cmake_minimum_required(VERSION 3.21)
project(mini LANGUAGES C CXX)

find_package(Segops 0.2 CONFIG REQUIRED)

add_executable(mini-compile Compiler.cpp)
target_link_libraries(mini-compile PRIVATE Segops::Pipelines)

set(program ${CMAKE_CURRENT_SOURCE_DIR}/program.mlir)
add_custom_command(OUTPUT program.o DEPENDS mini-compile ${program}
  COMMAND mini-compile ${program} > program.ll
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/opt -O3 -mtriple=${LLVM_HOST_TRIPLE} program.ll -o program.bc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llc -filetype=obj -relocation-model=pic program.bc -o program.o
  VERBATIM)

# The application links nothing of segops, MLIR or LLVM but LLVM's OpenMP.
find_library(OPENMP_LIBRARY omp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_executable(application main.c program.o)
target_link_libraries(application PRIVATE ${OPENMP_LIBRARY} m)
