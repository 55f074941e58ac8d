// RUN: segops-opt %s --segops-tile-dense-ops --canonicalize | FileCheck %s
// RUN: segops-opt %s --segops-tile-dense-ops=register-bytes=2048 --canonicalize | FileCheck %s --check-prefix=WIDE

// CHECK-LABEL: @layer
// CHECK: scf.forall
// CHECK: memref.alloca() {{.*}} : memref<2048xf32>
// CHECK-COUNT-6: vector.fma {{.*}} : vector<16xf32>
// CHECK-NOT: vector.fma
// CHECK-NOT: linalg.matmul
// WIDE-COUNT-24: vector.fma {{.*}} : vector<16xf32>
// WIDE-NOT: vector.fma
func.func @layer(%a: memref<?x128xf32>, %b: memref<128x64xf32>, %c: memref<?x64xf32>) {
  linalg.matmul ins(%a, %b : memref<?x128xf32>, memref<128x64xf32>) outs(%c : memref<?x64xf32>)
  return
}

// CHECK-LABEL: @tiny
// CHECK-NEXT: linalg.matmul
func.func @tiny(%a: memref<4x4xf32>, %c: memref<4x4xf32>) {
  linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
  return
}
