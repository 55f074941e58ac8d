file(MAKE_DIRECTORY
  ${CMAKE_CURRENT_BINARY_DIR}/Dialect/Internal
  ${CMAKE_CURRENT_BINARY_DIR}/Transforms/Differentiate
  ${CMAKE_CURRENT_BINARY_DIR}/Target)

set(LLVM_TARGET_DEFINITIONS Dialect/Internal/Internal.td)
mlir_tablegen(Dialect/Internal/Dialect.h.inc -gen-dialect-decls -dialect=segops_internal)
mlir_tablegen(Dialect/Internal/Dialect.cpp.inc -gen-dialect-defs -dialect=segops_internal)
mlir_tablegen(Dialect/Internal/Ops.h.inc -gen-op-decls)
mlir_tablegen(Dialect/Internal/Ops.cpp.inc -gen-op-defs)

set(LLVM_TARGET_DEFINITIONS Dialect/Internal/Interfaces.td)
mlir_tablegen(Dialect/Internal/Enums.h.inc -gen-enum-decls)
mlir_tablegen(Dialect/Internal/Enums.cpp.inc -gen-enum-defs)
mlir_tablegen(Dialect/Internal/Interfaces.h.inc -gen-op-interface-decls)
mlir_tablegen(Dialect/Internal/Interfaces.cpp.inc -gen-op-interface-defs)

set(LLVM_TARGET_DEFINITIONS Transforms/Passes.td)
mlir_tablegen(Transforms/Passes.h.inc -gen-pass-decls -name Transforms)

set(LLVM_TARGET_DEFINITIONS Transforms/Differentiate/Interface.td)
mlir_tablegen(Transforms/Differentiate/Interface.h.inc -gen-op-interface-decls)
mlir_tablegen(Transforms/Differentiate/Interface.cpp.inc -gen-op-interface-defs)

set(LLVM_TARGET_DEFINITIONS Target/Passes.td)
mlir_tablegen(Target/Passes.h.inc -gen-pass-decls -name Target)

add_public_tablegen_target(SegopsIncGen)
add_dependencies(SegopsIncGen SegopsPublicIncGen)

add_subdirectory(Dialect)
add_subdirectory(Builder)
add_subdirectory(Upstream)
add_subdirectory(Frontend)
add_subdirectory(Transforms)
add_subdirectory(Target/Common)
add_subdirectory(Target/Reference)
add_subdirectory(Target/CPU)
add_subdirectory(Target/CUDA)
add_subdirectory(Target/CUDA/NVVM)
add_subdirectory(Target/LLVM)
add_subdirectory(Embedding)
add_subdirectory(Target/Errors)
add_subdirectory(Pipelines)
add_subdirectory(Runtime)
add_subdirectory(Emulator)
add_subdirectory(Compiler)
add_subdirectory(CAPI)
