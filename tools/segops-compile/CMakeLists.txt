# The runtime and the parts of the C++ library that it uses, as one object file,
# which the tool carries. Linking it then needs only a C compiler.
set(runtime ${CMAKE_CURRENT_BINARY_DIR}/runtime.o)
add_custom_command(OUTPUT ${runtime}
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -Wl,-S -o ${runtime}
    -Wl,--whole-archive $<TARGET_FILE:SegopsRuntime> -Wl,--no-whole-archive
    $<TARGET_OBJECTS:SegopsLibraryEntry> -l:libstdc++.a
  DEPENDS SegopsRuntime SegopsLibraryEntry $<TARGET_OBJECTS:SegopsLibraryEntry>)
set(header ${PROJECT_SOURCE_DIR}/include/segops-c/Runtime.h)
set_source_files_properties(Embedded.cpp PROPERTIES
  OBJECT_DEPENDS "${runtime};${header}"
  SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS "SEGOPS_RUNTIME=\"${runtime}\";SEGOPS_HEADER=\"${header}\"")

add_segops_library(SegopsCompileTool
  Embedded.cpp
  Header.cpp
  Link.cpp
  segops-compile.cpp
  LINK SegopsToolSupport)
add_segops_tool(segops-compile segopsCompileMain SegopsCompileTool)
