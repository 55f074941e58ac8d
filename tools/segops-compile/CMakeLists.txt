# The runtime and the parts of the C++ library that it uses, as one object file,
# which the tool carries. Linking it then needs only a C compiler.
set(runtime ${CMAKE_CURRENT_BINARY_DIR}/runtime.o)
add_custom_command(OUTPUT ${runtime}
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -Wl,-S -o ${runtime}
    -Wl,--whole-archive $<TARGET_FILE:SegopsRuntime> -Wl,--no-whole-archive
    $<TARGET_OBJECTS:SegopsLibraryEntry> -l:libstdc++.a
  DEPENDS SegopsRuntime SegopsLibraryEntry $<TARGET_OBJECTS:SegopsLibraryEntry>)
set(other ${SEGOPS_EMPTY_SOURCE})
if(TARGET SegopsRuntimeAArch64)
  set(other ${CMAKE_CURRENT_BINARY_DIR}/runtime-aarch64.o)
  add_custom_command(OUTPUT ${other}
    COMMAND ${CMAKE_CXX_COMPILER} --target=aarch64-linux-gnu -r -nostdlib -Wl,-S -o ${other}
      $<TARGET_OBJECTS:SegopsRuntimeAArch64> -l:libstdc++.a
    DEPENDS SegopsRuntimeAArch64 $<TARGET_OBJECTS:SegopsRuntimeAArch64>
    COMMAND_EXPAND_LISTS)
endif()
set(header ${PROJECT_SOURCE_DIR}/include/segops-c/Runtime.h)
set_source_files_properties(Embedded.cpp PROPERTIES
  OBJECT_DEPENDS "${runtime};${other};${header}"
  SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS
    "SEGOPS_RUNTIME=\"${runtime}\";SEGOPS_AARCH64_RUNTIME=\"${other}\";SEGOPS_HEADER=\"${header}\"")

add_segops_library(SegopsCompileTool
  Embedded.cpp
  Header.cpp
  Link.cpp
  segops-compile.cpp
  LINK SegopsToolSupport)
add_segops_tool(segops-compile segopsCompileMain SegopsCompileTool)
