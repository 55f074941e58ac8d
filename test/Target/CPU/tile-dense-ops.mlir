// RUN: segops-opt %s --segops-tile-dense-ops --canonicalize | FileCheck %s

// CHECK-LABEL: @layer
// CHECK: scf.forall
// CHECK-DAG: memref.alloca() {{.*}} : memref<256x16xf32>
// CHECK-DAG: memref.alloca() {{.*}} : memref<6x16xf32>
// CHECK: vector.contract {{.*}} : vector<6x1xf32>, vector<1x16xf32> into vector<6x16xf32>
// CHECK: vector.contract {{.*}} into vector<1x16xf32>
// CHECK-NOT: linalg.matmul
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
