// RUN: segops-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @constant_count
// CHECK: %[[R:.*]] = segops.unsorted_segment_sqrt_n {{.*}} -> tensor<4x8xf32>
// CHECK: tensor.cast %[[R]] : tensor<4x8xf32> to tensor<?x?xf32>
func.func @constant_count(%data: tensor<?x8xf32>, %ids: tensor<?xi32>) -> tensor<?x?xf32> {
  %n = arith.constant 4 : index
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @cast_operand
// CHECK: segops.unsorted_segment_join %arg0, %arg1, %arg2 {separator = "-"} : tensor<5x3x!segops.string>, tensor<?xi32> -> tensor<?x3x!segops.string>
func.func @cast_operand(%words: tensor<5x3x!segops.string>, %ids: tensor<?xi32>, %n: index) {
  %cast = tensor.cast %words : tensor<5x3x!segops.string> to tensor<?x?x!segops.string>
  %0 = segops.unsorted_segment_join %cast, %ids, %n {separator = "-"} : tensor<?x?x!segops.string>, tensor<?xi32> -> tensor<?x?x!segops.string>
  return
}

// The mismatch is left for run time, where the op may never be reached.
// CHECK-LABEL: @cast_that_cannot_fit
// CHECK: tensor.cast
// CHECK: segops.scatter_min {{.*}} : tensor<?xf32>, tensor<2xi32>, tensor<?xf32>
func.func @cast_that_cannot_fit(%ref: tensor<?xf32>, %indices: tensor<2xi32>, %updates: tensor<3xf32>) {
  %cast = tensor.cast %updates : tensor<3xf32> to tensor<?xf32>
  %0 = segops.scatter_min %ref[%indices], %cast : tensor<?xf32>, tensor<2xi32>, tensor<?xf32> -> tensor<?xf32>
  return
}

// CHECK-LABEL: @row_from_updates
// CHECK: segops.scatter_min {{.*}} -> tensor<?x6xf32>
func.func @row_from_updates(%ref: tensor<?x?xf32>, %indices: tensor<?xi32>, %updates: tensor<?x6xf32>) {
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<?x?xf32>, tensor<?xi32>, tensor<?x6xf32> -> tensor<?x?xf32>
  return
}

// CHECK-LABEL: @constant_dense_shape
// CHECK: segops.sparse_bincount {{.*}} -> tensor<3x10xi32>
// CHECK: segops.sparse_bincount {{.*}} -> tensor<10xi32>
func.func @constant_dense_shape(%indices: tensor<?x?xi64>, %values: tensor<?xi32>, %unknown: tensor<?xi64>) {
  %shape = arith.constant dense<[3, 5]> : tensor<2xi64>
  %size = arith.constant 10 : index
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %values : tensor<?x?xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xi32> -> tensor<?x?xi32>
  %1 = segops.sparse_bincount %indices, %values, %unknown, %size, %values : tensor<?x?xi64>, tensor<?xi32>, tensor<?xi64>, tensor<?xi32> -> tensor<?xi32>
  return
}

// CHECK-LABEL: @one_slice
// CHECK: segops.sparse_split {{.*}} -> tensor<7x2xi64>, tensor<7xf32>, tensor<2xi64>
func.func @one_slice(%dim: index, %indices: tensor<?x2xi64>, %values: tensor<7xf32>, %shape: tensor<?xi64>) {
  %0:3 = segops.sparse_split %dim, %indices, %values, %shape into 1 : tensor<?x2xi64>, tensor<7xf32>, tensor<?xi64> -> tensor<?x?xi64>, tensor<?xf32>, tensor<?xi64>
  return
}

// CHECK-LABEL: @check_that_holds
// CHECK-NEXT: return %arg0
func.func @check_that_holds(%i: index) -> index {
  %true = arith.constant true
  %0 = segops_internal.check %true, "never"() forward(%i : index)
  return %0 : index
}

// CHECK-LABEL: @already_packed
// CHECK-NEXT: return %arg0, %arg1
func.func @already_packed(%offsets: tensor<?xindex>, %bytes: tensor<?xi8>, %n: index) -> (tensor<?xindex>, tensor<?xi8>) {
  %0 = segops_internal.from_offsets %offsets, %bytes, %n : (tensor<?xindex>, tensor<?xi8>, index) -> tensor<?x!segops.string>
  %1:2 = segops_internal.to_offsets %0 : (tensor<?x!segops.string>) -> (tensor<?xindex>, tensor<?xi8>)
  return %1#0, %1#1 : tensor<?xindex>, tensor<?xi8>
}
