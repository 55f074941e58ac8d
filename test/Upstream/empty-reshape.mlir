// DEFINE: %{bufferize} = --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// RUN: not mlir-opt %s %{bufferize} 2>&1 | FileCheck %s --check-prefix=FAULT
// FAULT: collapsed dim (0) must be dynamic

// RUN: segops-opt %s --segops-simplify | mlir-opt %{bufferize} | FileCheck %s
// CHECK: memref.alloc() {{.*}} : memref<0xf32>

func.func @empty(%x: tensor<?x0xf32>) -> tensor<?xf32> {
  %0 = tensor.collapse_shape %x [[0, 1]] : tensor<?x0xf32> into tensor<?xf32>
  return %0 : tensor<?xf32>
}
