# Upstream's headers cost about ten seconds a file to parse, so they are
# precompiled once and every target that uses MLIR shares the result.
set(SEGOPS_EMPTY_SOURCE ${PROJECT_BINARY_DIR}/Empty.cpp)
file(CONFIGURE OUTPUT ${SEGOPS_EMPTY_SOURCE} CONTENT "")
add_library(SegopsPrecompiledHeaders OBJECT ${SEGOPS_EMPTY_SOURCE})
target_precompile_headers(SegopsPrecompiledHeaders PRIVATE
  ${CMAKE_CURRENT_LIST_DIR}/PrecompiledHeaders.h)
# ccache can hash a precompiled header only if it holds no time stamp.
target_compile_options(SegopsPrecompiledHeaders PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# MLIR and LLVM as their shared libraries, or as archives for a target that has
# SEGOPS_SELF_CONTAINED. Naming both would give two copies. The archives go by
# path, because their imported targets depend on the shared LLVM.
file(GLOB _archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(FILTER _archives EXCLUDE REGEX "Test|Fuzz")
add_library(SegopsMLIR INTERFACE)
target_compile_features(SegopsMLIR INTERFACE cxx_std_17)
set(_self_contained $<BOOL:$<TARGET_PROPERTY:SEGOPS_SELF_CONTAINED>>)
target_link_libraries(SegopsMLIR INTERFACE
  "$<$<NOT:${_self_contained}>:MLIR;LLVM>"
  "$<BUILD_INTERFACE:$<${_self_contained}:-Wl,--start-group;${_archives};-Wl,--end-group;-l:libz.so.1;-l:libzstd.so.1>>")

# Makes `target` need no LLVM, no C++ library and only glibc 2.34 where it runs.
function(segops_make_self_contained target)
  set_target_properties(${target} PROPERTIES SEGOPS_SELF_CONTAINED ON)
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Arc4Random.cpp)
  target_link_options(${target} PRIVATE
    -s -static-libstdc++ LINKER:--gc-sections,--as-needed)
endfunction()

# Lets `target` use MLIR and the generated headers.
function(segops_use_mlir target)
  target_precompile_headers(${target} REUSE_FROM SegopsPrecompiledHeaders)
  target_link_libraries(${target} PUBLIC SegopsMLIR)
  add_dependencies(${target} SegopsIncGen)
endfunction()

# add_segops_library(<name> <source>... [LINK <library>...])
function(add_segops_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LINK")
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  segops_use_mlir(${name})
endfunction()
