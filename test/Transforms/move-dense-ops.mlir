// RUN: segops-opt %s --segops-move-dense-ops | FileCheck %s
// RUN: sed 's/array<i64: 90>/[90]/' %s | not segops-opt --segops-move-dense-ops 2>&1 | FileCheck %s --check-prefix=HINT
// HINT: error: expected segops.expected_sizes of argument #1 to be an array<i64> of length 1

!Table = tensor<100x32xf32>
!Rows = tensor<5000x32xf32>
!Wide = tensor<5000x64xf32>
!Ids = tensor<5000xi64>
!Weights = tensor<32x32xf32>

// The first gather stays, for its check.
// CHECK-LABEL: @product_of_gather
// CHECK: segops.gather %arg0[%arg1]
// CHECK: %[[PRODUCT:.*]] = linalg.generic {{.*}} ins(%arg0, %arg2 :
// CHECK: %[[ROWS:.*]] = segops.gather %[[PRODUCT]][%arg1]
// CHECK: return %[[ROWS]]
func.func @product_of_gather(%x: !Table, %i: !Ids, %w: !Weights) -> !Rows {
  %zeros = arith.constant dense<0.0> : !Rows
  %rows = segops.gather %x[%i] : !Table, !Ids -> !Rows
  %0 = linalg.matmul ins(%rows, %w : !Rows, !Weights) outs(%zeros : !Rows) -> !Rows
  return %0 : !Rows
}

// CHECK-LABEL: @dropped_rows
// CHECK: linalg.matmul
func.func @dropped_rows(%x: !Table, %i: !Ids, %w: !Weights, %init: !Rows) -> !Rows {
  %rows = segops.gather %x[%i] {mode = "drop", fill_value = 1.0 : f32} : !Table, !Ids -> !Rows
  %0 = linalg.matmul ins(%rows, %w : !Rows, !Weights) outs(%init : !Rows) -> !Rows
  return %0 : !Rows
}

// Only the second has more items than rows, as far as anything tells.
// CHECK-LABEL: @expected_sizes
// CHECK: %[[FEW:.*]] = segops.gather %arg0[%arg1]
// CHECK: linalg.matmul ins(%[[FEW]], %arg4 :
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg4 :
// CHECK: %[[UNKNOWN:.*]] = segops.gather %arg0[%arg3]
// CHECK: linalg.matmul ins(%[[UNKNOWN]], %arg4 :
!Some = tensor<?x32xf32>
!SomeIds = tensor<?xi64>
func.func @expected_sizes(%x: !Some {segops.expected_sizes = array<i64: 100, 32>},
    %few: !SomeIds {segops.expected_sizes = array<i64: 90>},
    %many: !SomeIds {segops.expected_sizes = array<i64: 900>}, %unknown: !SomeIds,
    %w: !Weights, %init: !Some) -> !Some {
  %a = segops.gather %x[%few] : !Some, !SomeIds -> !Some
  %0 = linalg.matmul ins(%a, %w : !Some, !Weights) outs(%init : !Some) -> !Some
  %b = segops.gather %x[%many] : !Some, !SomeIds -> !Some
  %1 = linalg.matmul ins(%b, %w : !Some, !Weights) outs(%0 : !Some) -> !Some
  %c = segops.gather %x[%unknown] : !Some, !SomeIds -> !Some
  %2 = linalg.matmul ins(%c, %w : !Some, !Weights) outs(%1 : !Some) -> !Some
  return %2 : !Some
}

// CHECK-LABEL: @weight_gradient
// CHECK: segops.unsorted_segment_sum %arg2, %arg1
// CHECK: linalg.generic {{.*}} : tensor<100x32xf32>, tensor<100x32xf32>) outs({{.*}} : tensor<32x32xf32>)
func.func @weight_gradient(%x: !Table, %i: !Ids, %g: !Rows) -> !Weights {
  %zeros = arith.constant dense<0.0> : !Weights
  %rows = segops.gather %x[%i] : !Table, !Ids -> !Rows
  %0 = linalg.contract indexing_maps = [affine_map<(k, n, i) -> (i, k)>,
      affine_map<(k, n, i) -> (i, n)>, affine_map<(k, n, i) -> (k, n)>]
      ins(%rows, %g : !Rows, !Rows) outs(%zeros : !Weights) -> !Weights
  return %0 : !Weights
}

// CHECK-LABEL: @product_of_concat
// CHECK-NOT: tensor.concat
// CHECK: %[[LOWER:.*]] = tensor.extract_slice %arg3[32, 0]
// CHECK: ins(%arg0, %[[LOWER]] :
// CHECK: ins(%arg2, %{{.*}} : tensor<5000x32xf32>, tensor<32x32xf32>)
func.func @product_of_concat(%x: !Table, %i: !Ids, %e: !Rows, %w: tensor<64x32xf32>) -> !Rows {
  %zeros = arith.constant dense<0.0> : !Rows
  %rows = segops.gather %x[%i] : !Table, !Ids -> !Rows
  %both = tensor.concat dim(1) %e, %rows : (!Rows, !Rows) -> !Wide
  %0 = linalg.matmul ins(%both, %w : !Wide, tensor<64x32xf32>) outs(%zeros : !Rows) -> !Rows
  return %0 : !Rows
}

// After the product it would cancel less exactly.
// CHECK-LABEL: @lone_difference
// CHECK: %[[GAP:.*]] = linalg.sub
// CHECK: linalg.matmul ins(%[[GAP]],
func.func @lone_difference(%x: !Table, %i: !Ids, %j: !Ids, %w: !Weights, %init: !Rows) -> !Rows {
  %a = segops.gather %x[%i] : !Table, !Ids -> !Rows
  %b = segops.gather %x[%j] : !Table, !Ids -> !Rows
  %gap = linalg.sub ins(%a, %b : !Rows, !Rows) outs(%init : !Rows) -> !Rows
  %0 = linalg.matmul ins(%gap, %w : !Rows, !Weights) outs(%init : !Rows) -> !Rows
  return %0 : !Rows
}

// CHECK-LABEL: @sum_of_product
// CHECK: %[[SUMS:.*]] = segops.unsorted_segment_sum %arg0, %arg1
// CHECK: linalg.generic {{.*}} ins(%[[SUMS]], %arg2 :
func.func @sum_of_product(%rows: !Rows, %i: !Ids, %w: !Weights) -> !Table {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !Rows
  %0 = linalg.matmul ins(%rows, %w : !Rows, !Weights) outs(%zeros : !Rows) -> !Rows
  %1 = segops.unsorted_segment_sum %0, %i, %n : !Rows, !Ids -> !Table
  return %1 : !Table
}

// CHECK-LABEL: @slice_of_gather
// CHECK: %[[PART:.*]] = tensor.extract_slice %arg0[0, 8] [100, 16]
// CHECK: segops.gather %[[PART]][%arg1]
func.func @slice_of_gather(%x: !Table, %i: !Ids) -> tensor<5000x16xf32> {
  %rows = segops.gather %x[%i] : !Table, !Ids -> !Rows
  %0 = tensor.extract_slice %rows[0, 8] [5000, 16] [1, 1] : !Rows to tensor<5000x16xf32>
  return %0 : tensor<5000x16xf32>
}

// CHECK-LABEL: @maximum_of_padded
// CHECK: %[[A:.*]] = segops.unsorted_segment_max %arg0,
// CHECK: %[[B:.*]] = segops.unsorted_segment_max %arg1,
// CHECK: tensor.concat dim(1) %[[A]], %[[B]]
func.func @maximum_of_padded(%a: !Rows, %b: !Rows, %i: !Ids) -> tensor<100x64xf32> {
  %n = arith.constant 100 : index
  %zeros = arith.constant dense<0.0> : !Rows
  %blank = tensor.empty() : !Wide
  %left = tensor.concat dim(1) %a, %zeros : (!Rows, !Rows) -> !Wide
  %right = tensor.concat dim(1) %zeros, %b : (!Rows, !Rows) -> !Wide
  %both = linalg.add ins(%left, %right : !Wide, !Wide) outs(%blank : !Wide) -> !Wide
  %0 = segops.unsorted_segment_max %both, %i, %n : !Wide, !Ids -> tensor<100x64xf32>
  return %0 : tensor<100x64xf32>
}

// CHECK-LABEL: @gathered_matrices
// CHECK: segops.segment_matmul %arg0, %arg1, %arg2
// CHECK-NOT: linalg.batch_vecmat
func.func @gathered_matrices(%rows: !Rows, %w: tensor<7x32x32xf32>, %i: !Ids) -> !Rows {
  %zeros = arith.constant dense<0.0> : !Rows
  %own = segops.gather %w[%i] : tensor<7x32x32xf32>, !Ids -> tensor<5000x32x32xf32>
  %0 = linalg.batch_vecmat ins(%rows, %own : !Rows, tensor<5000x32x32xf32>) outs(%zeros : !Rows) -> !Rows
  return %0 : !Rows
}
