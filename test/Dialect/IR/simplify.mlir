// RUN: segops-opt %s --canonicalize | FileCheck %s --implicit-check-not=segops_internal

// CHECK-LABEL: @equal_ops
// CHECK: %[[ROWS:.*]] = segops.gather
// CHECK-NEXT: %[[WRAPPED:.*]] = segops.gather {{.*}} "wrap"
// CHECK-NOT: segops.gather
// CHECK: return %[[ROWS]], %[[ROWS]], %[[WRAPPED]]
func.func @equal_ops(%t: tensor<?xf32>, %i: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %0 = segops.gather %t[%i] : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  %1 = segops.gather %t[%i] {mode = "wrap"} : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  %2 = segops.gather %t[%i] : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %0, %2, %1 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

// The first may not run, and an unused op may still fail.
// CHECK-LABEL: @errors_stay
// CHECK-COUNT-2: segops.gather
func.func @errors_stay(%t: tensor<?xf32>, %i: tensor<?xi32>, %flag: i1) {
  scf.if %flag {
    %0 = segops.gather %t[%i] : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  }
  %1 = segops.gather %t[%i] : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return
}

// CHECK-LABEL: @constants
// CHECK: %[[TAKEN:.*]] = arith.constant dense<[1.000000e+00, 2.000000e+00, 1.000000e+00]>
// CHECK: %[[SUM:.*]] = segops.unsorted_segment_sum
// CHECK-NEXT: %[[CAST:.*]] = tensor.cast %[[SUM]]
// CHECK-NEXT: return %[[CAST]], %[[TAKEN]]
func.func @constants() -> (tensor<?xf32>, tensor<3xf32>) {
  %d = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %i = arith.constant dense<[0, 1, 0]> : tensor<3xi32>
  %n = arith.constant 2 : index
  %0 = segops.unsorted_segment_sum %d, %i, %n : tensor<3xf32>, tensor<3xi32> -> tensor<?xf32>
  %1 = segops.gather %d[%i] : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return %0, %1 : tensor<?xf32>, tensor<3xf32>
}

// CHECK-LABEL: @constants_that_fail
// CHECK-COUNT-2: segops.gather
func.func @constants_that_fail() {
  %d = arith.constant dense<1.0> : tensor<3xf32>
  %i = arith.constant dense<[0, 3, 0]> : tensor<3xi32>
  %huge = arith.constant dense<18446744073709551615> : tensor<3xui64>
  %0 = segops.gather %d[%i] : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  %1 = segops.gather %d[%huge] {mode = "wrap"} : tensor<3xf32>, tensor<3xui64> -> tensor<3xf32>
  return
}

// The second may have rows of another width than its updates.
// CHECK-LABEL: @no_indices
// CHECK: %[[CHECKED:.*]] = segops.scatter_add %arg1
// CHECK: return %arg0,
func.func @no_indices(%a: tensor<?x2xf32>, %b: tensor<?x?xf32>, %i: tensor<0xi32>, %u: tensor<0x2xf32>) -> (tensor<?x2xf32>, tensor<?x?xf32>) {
  %0 = segops.scatter_add %a[%i], %u : tensor<?x2xf32>, tensor<0xi32>, tensor<0x2xf32> -> tensor<?x2xf32>
  %1 = segops.scatter_add %b[%i], %u : tensor<?x?xf32>, tensor<0xi32>, tensor<0x2xf32> -> tensor<?x?xf32>
  return %0, %1 : tensor<?x2xf32>, tensor<?x?xf32>
}

// CHECK-LABEL: @sizes
// CHECK: segops.unsorted_segment_sum
// CHECK: %[[WIDTH:.*]] = tensor.dim %arg0
// CHECK: return %arg2, %[[WIDTH]]
func.func @sizes(%d: tensor<?x?xf32>, %i: tensor<?xi32>, %n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = segops.unsorted_segment_sum %d, %i, %n : tensor<?x?xf32>, tensor<?xi32> -> tensor<?x?xf32>
  %rows = tensor.dim %0, %c0 : tensor<?x?xf32>
  %width = tensor.dim %0, %c1 : tensor<?x?xf32>
  return %rows, %width : index, index
}
