// RUN: segops-opt %s --resolve-ranked-shaped-type-result-dims | FileCheck %s

// CHECK-LABEL: @segments
// CHECK-DAG: %[[C2:.*]] = arith.constant 2 : index
// CHECK: %[[WIDTH:.*]] = tensor.dim %arg0, %[[C2]]
// CHECK: return %arg2, %[[WIDTH]]
func.func @segments(%data: tensor<?x?x?xf32>, %ids: tensor<?x?xi32>, %n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x?x?xf32>, tensor<?x?xi32> -> tensor<?x?xf32>
  %rows = tensor.dim %0, %c0 : tensor<?x?xf32>
  %width = tensor.dim %0, %c1 : tensor<?x?xf32>
  return %rows, %width : index, index
}

// CHECK-LABEL: @scatter
// CHECK: %[[ROWS:.*]] = tensor.dim %arg0
// CHECK: return %[[ROWS]]
func.func @scatter(%ref: tensor<?xi32>, %indices: tensor<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %0 = segops.scatter_min %ref[%indices], %indices : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %rows = tensor.dim %0, %c0 : tensor<?xi32>
  return %rows : index
}

// CHECK-LABEL: @bincount
// CHECK: %[[FIRST:.*]] = tensor.extract %arg2[%c0]
// CHECK: %[[ROWS:.*]] = arith.index_cast %[[FIRST]]
// CHECK: return %[[ROWS]], %arg3
func.func @bincount(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %shape: tensor<2xi64>, %size: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %values : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xi32> -> tensor<?x?xi32>
  %rows = tensor.dim %0, %c0 : tensor<?x?xi32>
  %bins = tensor.dim %0, %c1 : tensor<?x?xi32>
  return %rows, %bins : index, index
}

// The number of entries depends on the data.
// CHECK-LABEL: @split
// CHECK: %[[R:.*]]:6 = segops.sparse_split
// CHECK: %[[ENTRIES:.*]] = tensor.dim %[[R]]#1
// CHECK: %[[RANK:.*]] = tensor.dim %arg3
// CHECK: return %[[ENTRIES]], %[[RANK]]
func.func @split(%dim: index, %indices: tensor<?x?xi64>, %values: tensor<?xf32>, %shape: tensor<?xi64>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0:6 = segops.sparse_split %dim, %indices, %values, %shape into 2 : tensor<?x?xi64>, tensor<?xf32>, tensor<?xi64> -> tensor<?x?xi64>, tensor<?xf32>, tensor<?xi64>
  %entries = tensor.dim %0#1, %c0 : tensor<?x?xi64>
  %rank = tensor.dim %0#1, %c1 : tensor<?x?xi64>
  return %entries, %rank : index, index
}
