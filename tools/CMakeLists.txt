# add_segops_tool(<target> <function of Tools.h> <library> [EXCLUDE_FROM_ALL])
function(add_segops_tool target main library)
  add_executable(${target} ${ARGN} ${PROJECT_SOURCE_DIR}/tools/Main.cpp)
  target_compile_definitions(${target} PRIVATE SEGOPS_MAIN=${main})
  target_link_libraries(${target} PRIVATE ${library})
endfunction()

add_segops_library(SegopsToolSupport
  Support/CodeFlags.cpp Support/Read.cpp Support/Run.cpp Support/Write.cpp
  LINK SegopsCompiler)

add_subdirectory(segops-opt)
add_subdirectory(segops-run)
add_subdirectory(segops-compile)

add_executable(segops-lsp-server segops-lsp-server/segops-lsp-server.cpp)
target_link_libraries(segops-lsp-server PRIVATE SegopsPipelines)
segops_use_mlir(segops-lsp-server)

add_library(SegopsPlugin MODULE plugin/Plugin.cpp)
target_link_libraries(SegopsPlugin PRIVATE SegopsPipelines)
segops_use_mlir(SegopsPlugin)
set_target_properties(SegopsPlugin PROPERTIES PREFIX "")

# libsegops: the C API's compiler, and the tools, with an LLVM of their own.
add_library(SegopsC SHARED ${SEGOPS_EMPTY_SOURCE})
target_link_libraries(SegopsC PRIVATE SegopsCompileTool SegopsOptTool SegopsRunTool)
target_include_directories(SegopsC INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
segops_make_self_contained(SegopsC)
set(exports segopsCompile segopsGetVersion segopsReleaseMemory segopsRunLocked
  segopsBindVariables segopsDifferentiate
  segopsChooseThreads segopsClaimTorchOps segopsFindCacheDirectory segopsGetChosenThreads
  segopsCompileMain segopsOptMain segopsRunMain)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: ${exports}; local: *; };")
list(TRANSFORM exports PREPEND LINKER:-u,)
# It is never unloaded, since its threads and its results may outlive a dlclose.
target_link_options(SegopsC PRIVATE ${exports}
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map,-z,nodelete,-z,defs)
set_target_properties(SegopsC PROPERTIES OUTPUT_NAME segops SOVERSION 1)
