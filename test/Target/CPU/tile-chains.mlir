// RUN: segops-opt %s --segops-tile-chains --segops-simplify | FileCheck %s
// RUN: segops-opt %s --segops-to-cpu-loops | FileCheck %s --check-prefix=TASKS

!Rows = tensor<5000x128xf32>
!Weights = tensor<128x128xf32>

// Only the last rows are stored, and the sum over rows has a piece for each task.
// CHECK-LABEL: @chain
// CHECK: bufferization.alloc_tensor() : tensor<5000x128xf32>
// CHECK-NEXT: bufferization.alloc_tensor() : tensor<6x128x128xf32>
// CHECK-NEXT: scf.for
// CHECK: scf.for {{.*}} step %c120
// CHECK: linalg.matmul {{.*}} -> tensor<?x128xf32>
// CHECK: linalg.tanh {{.*}} -> tensor<?x128xf32>
// CHECK: linalg.matmul {{.*}} -> tensor<?x128xf32>
// CHECK: linalg.contract {{.*}} -> tensor<128x128xf32>
// CHECK: {segops.tiles}
// CHECK: linalg.generic {{.*}} : tensor<6x128x128xf32>) outs(

// TASKS-LABEL: func.func @chain
// TASKS: scf.forall (%{{.*}}) in (6)
// TASKS: memref.alloc() {{.*}}: memref<{{[0-9]+}}xi8>
// TASKS: scf.for
// TASKS-NOT: memref.alloc(
// TASKS: memref.dealloc {{.*}}xi8>
func.func @chain(%x: !Rows, %w: !Weights, %sum: !Weights) -> (!Rows, !Weights) {
  %zero = arith.constant 0.0 : f32
  %blank = tensor.empty() : !Rows
  %zeros = linalg.fill ins(%zero : f32) outs(%blank : !Rows) -> !Rows
  %0 = linalg.matmul ins(%x, %w : !Rows, !Weights) outs(%zeros : !Rows) -> !Rows
  %1 = linalg.tanh ins(%0 : !Rows) outs(%blank : !Rows) -> !Rows
  %2 = linalg.matmul ins(%1, %w : !Rows, !Weights) outs(%zeros : !Rows) -> !Rows
  %3 = linalg.contract indexing_maps = [affine_map<(k, n, i) -> (i, k)>,
      affine_map<(k, n, i) -> (i, n)>, affine_map<(k, n, i) -> (k, n)>]
      ins(%1, %2 : !Rows, !Rows) outs(%sum : !Weights) -> !Weights
  return %2, %3 : !Rows, !Weights
}

// The second product needs the whole of a sum over the first one's rows.
// CHECK-LABEL: @two_chains
// CHECK: linalg.matmul
// CHECK: linalg.contract
// CHECK: {segops.tiles}
// CHECK: linalg.matmul
// CHECK: linalg.tanh
// CHECK: {segops.tiles}
func.func @two_chains(%x: !Rows, %w: !Weights) -> !Rows {
  %0 = linalg.matmul ins(%x, %w : !Rows, !Weights) outs(%x : !Rows) -> !Rows
  %1 = linalg.contract indexing_maps = [affine_map<(k, n, i) -> (i, k)>,
      affine_map<(k, n, i) -> (i, n)>, affine_map<(k, n, i) -> (k, n)>]
      ins(%0, %x : !Rows, !Rows) outs(%w : !Weights) -> !Weights
  %2 = linalg.matmul ins(%0, %1 : !Rows, !Weights) outs(%x : !Rows) -> !Rows
  %3 = linalg.tanh ins(%2 : !Rows) outs(%x : !Rows) -> !Rows
  return %3 : !Rows
}

// A reader of only some rows must not cut its source short.
// CHECK-LABEL: @fewer_rows
// CHECK-NOT: scf.for
// CHECK: return
func.func @fewer_rows(%x: !Rows, %w: !Weights, %y: tensor<2000x128xf32>) -> (!Rows, tensor<2000x128xf32>) {
  %0 = linalg.matmul ins(%x, %w : !Rows, !Weights) outs(%x : !Rows) -> !Rows
  %1 = tensor.extract_slice %0[0, 0] [2000, 128] [1, 1] : !Rows to tensor<2000x128xf32>
  %2 = linalg.tanh ins(%1 : tensor<2000x128xf32>) outs(%y : tensor<2000x128xf32>) -> tensor<2000x128xf32>
  return %0, %2 : !Rows, tensor<2000x128xf32>
}
