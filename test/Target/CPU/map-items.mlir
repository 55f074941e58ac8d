// RUN: %bufferize --segops-primitives-to-cpu --canonicalize --segops-vectorize-rows --canonicalize | FileCheck %s

!rows = tensor<?x2x8xf32>
!heads = tensor<?x2xf32>
#element = affine_map<(e, h, c) -> (e, h, c)>
#head = affine_map<(e, h, c) -> (e, h)>

// A later item's row is fetched, and each head loads its weight once.
// CHECK-LABEL: @weighted
// CHECK: scf.forall
// CHECK: memref.prefetch %collapse_shape
// CHECK: memref.load %arg2[%{{.*}}, %c0]
// CHECK: arith.mulf %{{.*}} : vector<8xf32>
// CHECK: memref.load %arg2[%{{.*}}, %c1]
// CHECK: arith.mulf %{{.*}} : vector<8xf32>
// CHECK-NOT: {{memref.load|arith.divui}}
// CHECK: return
func.func @weighted(%table: !rows, %at: tensor<?xi32>, %weights: !heads) -> !rows {
  %0 = segops.gather %table[%at] : !rows, tensor<?xi32> -> !rows
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [#element, #head, #element]
      ins(%0, %weights : !rows, !heads) outs(%0 : !rows) -> !rows
  return %1 : !rows
}

// CHECK-LABEL: @sums
// CHECK-COUNT-2: vector.load {{.*}} vector<8xf32>
// CHECK-NOT: f64
func.func @sums(%table: !rows, %at: tensor<?xi32>, %init: !heads) -> !heads {
  %0 = segops.gather %table[%at] : !rows, tensor<?xi32> -> !rows
  %1 = linalg.reduce { arith.addf } ins(%0 : !rows) outs(%init : !heads) dimensions = [2]
  return %1 : !heads
}
