find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# The path is that of a temporary environment, when pip builds.
unset(nanobind_DIR CACHE)
find_package(nanobind CONFIG REQUIRED)

add_compile_options(-fexceptions)
nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  native/Arguments.cpp
  native/Dispatcher.cpp
  native/Function.cpp
  native/Module.cpp
  native/Results.cpp
  native/Strings.cpp)
target_link_libraries(_native PRIVATE SegopsC)
# Loading the system's C++ library first can keep a framework from its own.
target_link_options(_native PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)

set(targets _native SegopsC)
foreach(tool Compile Opt Run)
  string(TOLOWER segops-${tool} name)
  add_segops_tool(${name}-wheel segops${tool}Main SegopsC)
  set_target_properties(${name}-wheel PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_options(${name}-wheel PRIVATE LINKER:--as-needed)
  list(APPEND targets ${name}-wheel)
endforeach()

add_custom_target(segops-python DEPENDS ${targets})
set_target_properties(${targets} PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS ${targets}
  RUNTIME DESTINATION segops COMPONENT python EXCLUDE_FROM_ALL
  LIBRARY DESTINATION segops COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
