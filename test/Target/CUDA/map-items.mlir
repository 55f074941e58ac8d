// RUN: %bufferize --segops-primitives-to-gpu --canonicalize | FileCheck %s

!rows = tensor<?x2x8xf32>
!heads = tensor<?x2xf32>
#element = affine_map<(e, h, c) -> (e, h, c)>
#head = affine_map<(e, h, c) -> (e, h)>

// A thread takes a vector of a gathered row, and its head's weight once.
// CHECK-LABEL: @weighted
// CHECK: function(@map)
// CHECK: vector.load {{.*}} vector<4xf32>
// CHECK: memref.load %arg2
// CHECK-NOT: memref.load
// CHECK: vector.store {{.*}} vector<4xf32>
func.func @weighted(%table: !rows, %at: tensor<?xi32>, %weights: !heads) -> !rows {
  %0 = segops.gather %table[%at] : !rows, tensor<?xi32> -> !rows
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [#element, #head, #element]
      ins(%0, %weights : !rows, !heads) outs(%0 : !rows) -> !rows
  return %1 : !rows
}

// Lanes share a sum, and each reads vectors.
// CHECK-LABEL: @sums
// CHECK: function(@row_sums)
// CHECK: vector.load {{.*}} vector<4xf32>
// CHECK: gpu.shuffle xor
func.func @sums(%table: !rows, %at: tensor<?xi32>, %init: !heads) -> !heads {
  %0 = segops.gather %table[%at] : !rows, tensor<?xi32> -> !rows
  %1 = linalg.reduce { arith.addf } ins(%0 : !rows) outs(%init : !heads) dimensions = [2]
  return %1 : !heads
}
