// Upstream's fusion keeps the producer's init as an output, so it adds to each
// element once for every column.
// RUN: mlir-opt %s --linalg-fuse-elementwise-ops | FileCheck %s --check-prefix=FAULT
// FAULT: outs(%arg1, %{{.*}} : tensor<3xf32>, tensor<3x4xf32>)

// RUN: segops-opt %s --segops-move-inits-to-inputs --segops-fuse-elementwise | FileCheck %s
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%{{[a-z0-9]*}} : tensor<3x4xf32>)
// CHECK-NOT: linalg.generic

#same = affine_map<(i) -> (i)>
func.func @main(%x: tensor<3xf32>, %init: tensor<3xf32>, %wide: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<3xf32>) outs(%init : tensor<3xf32>) {
  ^bb0(%term: f32, %before: f32):
    %after = arith.addf %term, %before : f32
    linalg.yield %after : f32
  } -> tensor<3xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%0 : tensor<3xf32>) outs(%wide : tensor<3x4xf32>) {
  ^bb0(%element: f32, %unused: f32):
    linalg.yield %element : f32
  } -> tensor<3x4xf32>
  return %1 : tensor<3x4xf32>
}
