// RUN: segops-opt %s --segops-differentiate --split-input-file | FileCheck %s
// RUN: segops-opt %s --segops-differentiate="arguments=0 results=0 save=false" --split-input-file \
// RUN:   | FileCheck %s --check-prefix=CHOSEN

!rows = tensor<?x8xf32>
!ids = tensor<?xi32>

// The maximum is saved, and the gathered rows are not.
// CHECK-LABEL: func @main_forward(
// CHECK-SAME: -> (tensor<?x8xf32>, tensor<?x8xf32>, tensor<?x8xf32> {segops.sizes = array<i64: 3, 0>})
// CHECK-SAME: segops.updates = array<i64>
// CHECK: %[[PEAKS:.*]] = segops.unsorted_segment_max
// CHECK: return %{{.*}}, %arg1, %[[PEAKS]] :
// CHECK-LABEL: func @main_backward(%arg0: tensor<?x8xf32> {segops.spaced_rows},
// CHECK-SAME: %arg8: tensor<?x8xf32>) -> (tensor<?x8xf32>, tensor<?x8xf32>)
// CHECK-NOT: segops.unsorted_segment_max
// CHECK: segops.gather %arg0[%arg2]
// CHECK-NOT: segops.unsorted_segment_max
// CHECK: return %{{.*}}, %arg8 :

// CHOSEN-LABEL: func @main_forward(
// CHOSEN-SAME: -> (tensor<?x8xf32>, tensor<?x8xf32>) attributes
// CHOSEN-LABEL: func @main_backward(
// CHOSEN-SAME: %arg6: tensor<?x8xf32>) -> tensor<?x8xf32> attributes
// CHOSEN: segops.unsorted_segment_max
func.func @main(%x: !rows {segops.spaced_rows}, %y: !rows, %ids: !ids, %n: index) -> (!rows, !rows) {
  %0 = segops.gather %x[%ids] : !rows, !ids -> !rows
  %1 = segops.unsorted_segment_max %0, %ids, %n : !rows, !ids -> !rows
  %2 = math.sin %1 : !rows
  return %2, %y : !rows, !rows
}

// -----

// A grouping that names its ids needs no search for them.
// CHECK-LABEL: func @main_backward(
// CHECK-SAME: %arg1: tensor<?xi64> {segops.ids = 3 : i64}
// CHECK-NEXT: %[[ROWS:.*]] = segops.gather %arg5[%arg3] {mode = "drop"}
// CHECK-NEXT: return %[[ROWS]]
func.func @main(%x: tensor<?xf32>, %offsets: tensor<?xi64> {segops.ids = 3}, %order: tensor<?xi64>,
                %ids: tensor<?xi32>) -> tensor<?xf32> {
  %0 = segops.grouped_reduce sum %x, %offsets, %order : tensor<?xf32>, tensor<?xi64>, tensor<?xi64> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// The gradient of a matrix product is two more, which the back ends recognise.
// CHECK-LABEL: func @main_backward(
// CHECK-COUNT-2: iterator_types = [{{.*}}"reduction"
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.yield
func.func @main(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x4xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%zeros : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// -----

// An op needs no rule if no gradient passes through it.
// CHECK-LABEL: func @main_backward(
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: %[[ZEROS:.*]] = linalg.fill ins(%[[ZERO]] : f32)
// CHECK: return %[[ZEROS]]
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = arith.remf %x, %x : tensor<3xf32>
  %1 = arith.cmpf olt, %0, %x : tensor<3xf32>
  %2 = arith.uitofp %1 : tensor<3xi1> to tensor<3xf32>
  return %2 : tensor<3xf32>
}
