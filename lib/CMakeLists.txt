file(MAKE_DIRECTORY
  ${CMAKE_CURRENT_BINARY_DIR}/Dialect/Internal
  ${CMAKE_CURRENT_BINARY_DIR}/Dialect/Transforms
  ${CMAKE_CURRENT_BINARY_DIR}/Target)

set(LLVM_TARGET_DEFINITIONS Dialect/Internal/Internal.td)
mlir_tablegen(Dialect/Internal/Dialect.h.inc -gen-dialect-decls -dialect=segops_internal)
mlir_tablegen(Dialect/Internal/Dialect.cpp.inc -gen-dialect-defs -dialect=segops_internal)
mlir_tablegen(Dialect/Internal/Ops.h.inc -gen-op-decls)
mlir_tablegen(Dialect/Internal/Ops.cpp.inc -gen-op-defs)

set(LLVM_TARGET_DEFINITIONS Dialect/Transforms/Passes.td)
mlir_tablegen(Dialect/Transforms/Passes.h.inc -gen-pass-decls -name Transforms)

set(LLVM_TARGET_DEFINITIONS Target/Passes.td)
mlir_tablegen(Target/Passes.h.inc -gen-pass-decls -name Target)

add_public_tablegen_target(SegopsIncGen)
add_dependencies(SegopsIncGen SegopsPublicIncGen)

add_subdirectory(Dialect)
add_subdirectory(Support)
add_subdirectory(Dialect/Transforms)
add_subdirectory(Frontend)
add_subdirectory(Target/Reference)
add_subdirectory(Target/CPU)
add_subdirectory(Target/CUDA)
add_subdirectory(Target/Host)
add_subdirectory(Target/LLVM)
add_subdirectory(Target/NVVM)
add_subdirectory(Pipelines)
add_subdirectory(Runtime)
add_subdirectory(Emulator)
add_subdirectory(Compiler)
add_subdirectory(CAPI)
