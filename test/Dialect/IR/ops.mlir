// RUN: segops-opt %s | segops-opt | FileCheck %s
// RUN: segops-opt %s --mlir-print-op-generic | segops-opt | FileCheck %s
// RUN: segops-opt %s --emit-bytecode | segops-opt | FileCheck %s

// CHECK-LABEL: @sqrt_n
// CHECK: segops.unsorted_segment_sqrt_n %arg0, %arg1, %arg2 : tensor<?x3x4xcomplex<f32>>, tensor<5x?xui8> -> tensor<7x?xcomplex<f32>>
func.func @sqrt_n(%data: tensor<?x3x4xcomplex<f32>>, %ids: tensor<5x?xui8>, %n: index) {
  %0 = "segops.unsorted_segment_sqrt_n"(%data, %ids, %n) : (tensor<?x3x4xcomplex<f32>>, tensor<5x?xui8>, index) -> tensor<7x?xcomplex<f32>>
  return
}

// CHECK-LABEL: @join
// CHECK: segops.unsorted_segment_join %arg0, %arg1, %arg2 : tensor<?x!segops.string>, tensor<i64> -> tensor<?x?x!segops.string>
// CHECK: segops.unsorted_segment_join %arg0, %arg1, %arg2 {separator = "\00\22"} :
func.func @join(%inputs: tensor<?x!segops.string>, %id: tensor<i64>, %n: index) {
  %0 = "segops.unsorted_segment_join"(%inputs, %id, %n) : (tensor<?x!segops.string>, tensor<i64>, index) -> tensor<?x?x!segops.string>
  %1 = "segops.unsorted_segment_join"(%inputs, %id, %n) {separator = "\00\""} : (tensor<?x!segops.string>, tensor<i64>, index) -> tensor<?x?x!segops.string>
  return
}

// CHECK-LABEL: @scatter_min
// CHECK: segops.scatter_min %arg0[%arg1], %arg2 : tensor<?x8xui16>, tensor<2x3xi32>, tensor<2x3x?xui16> -> tensor<4x?xui16>
// CHECK: segops.scatter_min %arg0[%arg1], %arg3 {use_locking = true} :
func.func @scatter_min(%ref: tensor<?x8xui16>, %indices: tensor<2x3xi32>, %updates: tensor<2x3x?xui16>, %scalar: tensor<ui16>) {
  %0 = "segops.scatter_min"(%ref, %indices, %updates) {use_locking = false} : (tensor<?x8xui16>, tensor<2x3xi32>, tensor<2x3x?xui16>) -> tensor<4x?xui16>
  %1 = "segops.scatter_min"(%ref, %indices, %scalar) {use_locking = true} : (tensor<?x8xui16>, tensor<2x3xi32>, tensor<ui16>) -> tensor<?x8xui16>
  return
}

// CHECK-LABEL: @bincount
// CHECK: segops.sparse_bincount %arg0, %arg1, %arg2, %arg3, %arg4 : tensor<?x?xi64>, tensor<9xi32>, tensor<?xi64>, tensor<0xf64> -> tensor<?xf64>
// CHECK: segops.sparse_bincount {{.*}} {binary_output = true} : {{.*}} -> tensor<?x?xf64>
func.func @bincount(%indices: tensor<?x?xi64>, %values: tensor<9xi32>, %shape: tensor<?xi64>, %size: index, %weights: tensor<0xf64>) {
  %0 = "segops.sparse_bincount"(%indices, %values, %shape, %size, %weights) : (tensor<?x?xi64>, tensor<9xi32>, tensor<?xi64>, index, tensor<0xf64>) -> tensor<?xf64>
  %1 = "segops.sparse_bincount"(%indices, %values, %shape, %size, %weights) {binary_output = true} : (tensor<?x?xi64>, tensor<9xi32>, tensor<?xi64>, index, tensor<0xf64>) -> tensor<?x?xf64>
  return
}

// CHECK-LABEL: @split
// CHECK: %{{.*}}:6 = segops.sparse_split %arg0, %arg1, %arg2, %arg3 into 2 : tensor<?x2xi64>, tensor<?xi1>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xi1>, tensor<2xi64>{{$}}
// CHECK: into 2 : {{.*}} -> tensor<?x2xi64>, tensor<3x2xi64>, tensor<?xi1>, tensor<?xi1>, tensor<2xi64>, tensor<2xi64>{{$}}
func.func @split(%dim: index, %indices: tensor<?x2xi64>, %values: tensor<?xi1>, %shape: tensor<2xi64>) {
  %0:6 = "segops.sparse_split"(%dim, %indices, %values, %shape) {num_split = 2 : i64} : (index, tensor<?x2xi64>, tensor<?xi1>, tensor<2xi64>)
      -> (tensor<?x2xi64>, tensor<?x2xi64>, tensor<?xi1>, tensor<?xi1>, tensor<2xi64>, tensor<2xi64>)
  %1:6 = "segops.sparse_split"(%dim, %indices, %values, %shape) {num_split = 2 : i64} : (index, tensor<?x2xi64>, tensor<?xi1>, tensor<2xi64>)
      -> (tensor<?x2xi64>, tensor<3x2xi64>, tensor<?xi1>, tensor<?xi1>, tensor<2xi64>, tensor<2xi64>)
  return
}

// CHECK-LABEL: @reductions
// CHECK: segops.unsorted_segment_argmin %arg0, %arg1, %arg2 {fill_value = 0 : i64} : tensor<?x4xf32>, tensor<?xindex> -> tensor<?x4xi64>
// CHECK: segops.unsorted_segment_var %arg0, %arg1, %arg2 {correction = 1 : i64} :
// CHECK: segops.unsorted_segment_softmax %arg0, %arg1, %arg2 : tensor<?x4xf32>, tensor<?xindex> -> tensor<?x4xf32>
func.func @reductions(%data: tensor<?x4xf32>, %ids: tensor<?xindex>, %n: index) {
  %0 = "segops.unsorted_segment_argmin"(%data, %ids, %n) {fill_value = 0} : (tensor<?x4xf32>, tensor<?xindex>, index) -> tensor<?x4xi64>
  %1 = "segops.unsorted_segment_var"(%data, %ids, %n) {correction = 1} : (tensor<?x4xf32>, tensor<?xindex>, index) -> tensor<?x4xf32>
  %2 = "segops.unsorted_segment_softmax"(%data, %ids, %n) : (tensor<?x4xf32>, tensor<?xindex>, index) -> tensor<?x4xf32>
  return
}

// CHECK-LABEL: @groupings
// CHECK: %[[OFFSETS:.*]], %[[ORDER:.*]] = segops.group %arg2, %arg3 : tensor<?x2xui8> -> tensor<?xi64>, tensor<?xi64>
// CHECK: segops.grouped_reduce argmax %arg0, %[[OFFSETS]], %[[ORDER]] : tensor<?x4xf32>, tensor<?xi64>, tensor<?xi64> -> tensor<?x4xi64>
// CHECK: segops.grouped_join %arg1, %[[OFFSETS]] {separator = "-"} : tensor<?x!segops.string>, tensor<?xi64> -> tensor<?x!segops.string>
func.func @groupings(%data: tensor<?x4xf32>, %words: tensor<?x!segops.string>, %ids: tensor<?x2xui8>, %n: index) {
  %0:2 = "segops.group"(%ids, %n) : (tensor<?x2xui8>, index) -> (tensor<?xi64>, tensor<?xi64>)
  %1 = segops.grouped_reduce argmax %data, %0#0, %0#1 : tensor<?x4xf32>, tensor<?xi64>, tensor<?xi64> -> tensor<?x4xi64>
  %2 = "segops.grouped_join"(%words, %0#0) {separator = "-"} : (tensor<?x!segops.string>, tensor<?xi64>) -> tensor<?x!segops.string>
  return
}

// CHECK-LABEL: @modes
// CHECK: segops.gather %arg0[%arg1] {fill_value = true, mode = "drop"} :
// CHECK: segops.scatter_update %arg0[%arg1], %{{.*}} {mode = "wrap"} :
func.func @modes(%flags: tensor<?xi1>, %at: tensor<?xi16>) {
  %0 = "segops.gather"(%flags, %at) {mode = "drop", fill_value = true} : (tensor<?xi1>, tensor<?xi16>) -> tensor<?xi1>
  %1 = "segops.scatter_update"(%flags, %at, %0) {mode = "wrap"} : (tensor<?xi1>, tensor<?xi16>, tensor<?xi1>) -> tensor<?xi1>
  return
}
