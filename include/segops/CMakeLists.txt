configure_file(Version.h.in Version.h @ONLY)

set(LLVM_TARGET_DEFINITIONS Dialect/IR/Segops.td)
file(MAKE_DIRECTORY
  ${CMAKE_CURRENT_BINARY_DIR}/Conversion
  ${CMAKE_CURRENT_BINARY_DIR}/Dialect/IR
  ${CMAKE_CURRENT_BINARY_DIR}/Dialect/Transforms)
mlir_tablegen(Dialect/IR/Dialect.h.inc -gen-dialect-decls -dialect=segops)
mlir_tablegen(Dialect/IR/Dialect.cpp.inc -gen-dialect-defs -dialect=segops)
mlir_tablegen(Dialect/IR/Types.h.inc -gen-typedef-decls -typedefs-dialect=segops)
mlir_tablegen(Dialect/IR/Types.cpp.inc -gen-typedef-defs -typedefs-dialect=segops)
mlir_tablegen(Dialect/IR/Ops.h.inc -gen-op-decls)
mlir_tablegen(Dialect/IR/Ops.cpp.inc -gen-op-defs)

set(LLVM_TARGET_DEFINITIONS Dialect/IR/Primitives.td)
mlir_tablegen(Dialect/IR/Enums.h.inc -gen-enum-decls)
mlir_tablegen(Dialect/IR/Enums.cpp.inc -gen-enum-defs)

set(LLVM_TARGET_DEFINITIONS Dialect/Transforms/Passes.td)
mlir_tablegen(Dialect/Transforms/Passes.h.inc -gen-pass-decls -name Transforms)

set(LLVM_TARGET_DEFINITIONS Conversion/Passes.td)
mlir_tablegen(Conversion/Passes.h.inc -gen-pass-decls -name Conversion)

add_public_tablegen_target(SegopsIncGen)
