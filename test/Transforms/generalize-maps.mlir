// RUN: segops-opt %s --segops-decompose --segops-simplify --segops-fuse --segops-generalize-maps --segops-simplify \
// RUN:   --segops-fuse-elementwise | FileCheck %s

// A weighted sum over the middle dimension reads the table itself.
// CHECK-LABEL: @bags
// CHECK-NOT: map_items
// CHECK: iterator_types = ["parallel", "reduction", "parallel"]
// CHECK: tensor.extract %arg0
// CHECK: arith.addf
func.func @bags(%table: tensor<9x8xf32>, %words: tensor<5x3xi32>, %weights: tensor<5x3xf32>,
                %init: tensor<5x8xf32>) -> tensor<5x8xf32> {
  %0 = segops.gather %table[%words] : tensor<9x8xf32>, tensor<5x3xi32> -> tensor<5x3x8xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(b, w, c) -> (b, w, c)>, affine_map<(b, w, c) -> (b, w)>,
                                        affine_map<(b, w, c) -> (b, c)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%0, %weights : tensor<5x3x8xf32>, tensor<5x3xf32>) outs(%init : tensor<5x8xf32>) {
  ^bb0(%x: f32, %weight: f32, %before: f32):
    %term = arith.mulf %x, %weight : f32
    %after = arith.addf %before, %term : f32
    linalg.yield %after : f32
  } -> tensor<5x8xf32>
  return %1 : tensor<5x8xf32>
}

// CHECK-LABEL: @alone
// CHECK: segops_internal.map_items
func.func @alone(%table: tensor<9x8xf32>, %words: tensor<5xi32>) -> tensor<5x8xf32> {
  %0 = segops.gather %table[%words] : tensor<9x8xf32>, tensor<5xi32> -> tensor<5x8xf32>
  return %0 : tensor<5x8xf32>
}
