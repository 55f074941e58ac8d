# Only the extension depends on the version of Python. So this folder is also a
# project of its own, which takes the rest from the finished build in
# SEGOPS_BUILD_DIR. That is how ./dev wheel serves several Pythons.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.21)
  project(segops-python LANGUAGES CXX)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  include_directories(../lib)
  include(${SEGOPS_BUILD_DIR}/python/SegopsC.cmake)
endif()

find_package(Python 3.11 REQUIRED
  COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# The path is that of a temporary environment, when pip builds.
unset(nanobind_DIR CACHE)
find_package(nanobind CONFIG REQUIRED)

add_compile_options(-fexceptions)
nanobind_add_module(_native STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  native/Arguments.cpp
  native/Arrow.cpp
  native/Devices.cpp
  native/Dispatcher.cpp
  native/Function.cpp
  native/Interpreter.cpp
  native/Libraries.cpp
  native/Module.cpp
  native/Results.cpp
  native/Strings.cpp
  native/Threads.cpp
  native/XLA.cpp)
target_link_libraries(_native PRIVATE SegopsC)
# Loading the system's C++ library first can keep a framework from its own.
target_link_options(_native PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS _native LIBRARY DESTINATION segops COMPONENT python EXCLUDE_FROM_ALL)
add_custom_target(segops-python DEPENDS _native)

if(SKBUILD)
  include(../cmake/WheelNotices.cmake)
endif()

# The component `python-tools` is the same for every Python.
if(SEGOPS_BUILD_DIR)
  install(SCRIPT ${SEGOPS_BUILD_DIR}/python/cmake_install.cmake
    COMPONENT python-tools EXCLUDE_FROM_ALL)
  return()
endif()

export(TARGETS SegopsC NAMESPACE Segops FILE SegopsC.cmake)

# add_framework_ops(<target> <folder> <source>...): a library of ops, which needs
# neither Python nor the framework to build.
function(add_framework_ops target folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE SegopsC ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE -static-libstdc++
    LINKER:--exclude-libs,ALL,--gc-sections,-z,defs,-z,nodelete)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME segops_${folder}
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
add_framework_ops(SegopsTensorFlow tensorflow API.cpp Ops.cpp Tensors.cpp Threads.cpp)
add_framework_ops(SegopsTorch torch API.cpp Ops.cpp Values.cpp)

set(targets SegopsC SegopsTensorFlow SegopsTorch)
foreach(tool Compile Opt Run)
  string(TOLOWER segops-${tool} name)
  add_segops_tool(${name}-wheel segops${tool}Main SegopsC)
  set_target_properties(${name}-wheel PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_options(${name}-wheel PRIVATE LINKER:--as-needed)
  list(APPEND targets ${name}-wheel)
endforeach()

add_dependencies(segops-python ${targets})
set_target_properties(${targets} PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS ${targets}
  RUNTIME DESTINATION segops COMPONENT python-tools EXCLUDE_FROM_ALL
  LIBRARY DESTINATION segops COMPONENT python-tools EXCLUDE_FROM_ALL NAMELINK_SKIP)
