# Upstream's headers cost about ten seconds a file to parse, so they are
# precompiled once and every target that uses MLIR shares the result.
set(_anchor ${PROJECT_BINARY_DIR}/PrecompiledHeaders.cpp)
file(CONFIGURE OUTPUT ${_anchor} CONTENT "")
add_library(SegopsPrecompiledHeaders OBJECT ${_anchor})
target_precompile_headers(SegopsPrecompiledHeaders PRIVATE
  ${CMAKE_CURRENT_LIST_DIR}/PrecompiledHeaders.h)
# ccache can hash a precompiled header only if it holds no time stamp.
target_compile_options(SegopsPrecompiledHeaders PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# Lets `target` use MLIR and the generated headers. MLIR is linked as its shared
# library: naming a component archive as well would give two copies of it.
function(segops_use_mlir target)
  target_precompile_headers(${target} REUSE_FROM SegopsPrecompiledHeaders)
  target_link_libraries(${target} PUBLIC MLIR LLVM)
  add_dependencies(${target} SegopsIncGen)
endfunction()

# add_segops_library(<name> <source>... [LINK <library>...])
function(add_segops_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LINK")
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  segops_use_mlir(${name})
endfunction()
