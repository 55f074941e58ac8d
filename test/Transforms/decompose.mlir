// RUN: segops-opt %s --segops-decompose --canonicalize --cse | segops-opt | FileCheck %s

// CHECK-LABEL: @sqrt_n
// CHECK: segops_internal.check %{{.*}}, "num_segments {0} is negative"(%arg2)
// CHECK: %[[SAFE:.*]]:2 = segops_internal.check {{.*}} forward(%{{.*}}, %arg2 : index, index)
// CHECK: %[[ROWS:.*]] = tensor.collapse_shape %arg0 {{.*}} into tensor<?x6xf16>
// CHECK: %[[DEST:.*]] = tensor.empty(%[[SAFE]]#1) : tensor<?x6xf16>
// CHECK: %[[SUMS:.*]] = segops_internal.keyed_reduce items(%[[SAFE]]#0) in_order(%arg1 : tensor<?xi32>) ins(%[[ROWS]][item, row 0] : tensor<?x6xf16>)
// CHECK-SAME: per_column(%{{.*}} : f32) per_row(%c0_i64 : i64) outs(%[[DEST]] : tensor<?x6xf16>) fresh narrow drops negative item
// CHECK:   segops_internal.check %{{.*}}, "segment id {0} is not below
// CHECK: value
// CHECK:   arith.extf %{{.*}} : f16 to f32
// CHECK: combine
// CHECK-DAG:   arith.addf
// CHECK-DAG:   arith.addi
// CHECK: finish
// CHECK:   math.sqrt
// CHECK:   arith.truncf
// CHECK: tensor.expand_shape %[[SUMS]]
func.func @sqrt_n(%data: tensor<?x2x3xf16>, %ids: tensor<?xi32>, %n: index) -> tensor<?x2x3xf16> {
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x2x3xf16>, tensor<?xi32> -> tensor<?x2x3xf16>
  return %0 : tensor<?x2x3xf16>
}

// CHECK-LABEL: @join
// CHECK: %{{.*}}, %{{.*}}, %[[BYTES:.*]] = segops_internal.to_spans %arg0
// CHECK: segops_internal.group_by
// CHECK: %[[STARTS:.*]] = segops_internal.scan
// CHECK: %[[JOINED:.*]] = segops_internal.copy_spans items(%{{.*}}) from(%[[BYTES]] : tensor<?xi8>) at(%[[STARTS]] :
// CHECK: {separator = ", "}
// CHECK: %[[OFFSETS:.*]] = linalg.generic
// CHECK: segops_internal.from_offsets %[[OFFSETS]], %[[JOINED]]
func.func @join(%words: tensor<?x!segops.string>, %ids: tensor<?xi32>, %n: index) -> tensor<?x!segops.string> {
  %0 = segops.unsorted_segment_join %words, %ids, %n {separator = ", "} : tensor<?x!segops.string>, tensor<?xi32> -> tensor<?x!segops.string>
  return %0 : tensor<?x!segops.string>
}

// Static shapes need no checks, and the sign moves into the combiner.
// CHECK-LABEL: @scatter_min
// CHECK-NOT: segops_internal.check
// CHECK: %[[REF:.*]] = tensor.bitcast %arg0 : tensor<9x4xui8> to tensor<9x4xi8>
// CHECK: segops_internal.keyed_reduce items(%c5) in_order(%arg1 : tensor<5xi32>) ins(%{{.*}}[item, row 0] : tensor<5x4xi8>)
// CHECK-SAME: per_column(%c-1_i8 : i8) outs(%[[REF]] : tensor<9x4xi8>) exact narrow item
// CHECK:   segops_internal.check %{{.*}}, "index {0} is not in [0, {1})"
// CHECK: combine
// CHECK:   arith.minui
func.func @scatter_min(%ref: tensor<9x4xui8>, %indices: tensor<5xi32>, %updates: tensor<5x4xui8>) -> tensor<9x4xui8> {
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<9x4xui8>, tensor<5xi32>, tensor<5x4xui8> -> tensor<9x4xui8>
  return %0 : tensor<9x4xui8>
}

// Empty weights are decided once, outside; counts are integers until the end.
// CHECK-LABEL: @bincount
// CHECK: scf.if
// CHECK:   segops_internal.keyed_reduce {{.*}} fresh exact
// CHECK:     arith.sitofp %{{.*}} : i64 to f32
// CHECK: } else {
// CHECK:   segops_internal.keyed_reduce {{.*}} ins(%arg4[item] : tensor<?xf32>) {{.*}} fresh drops masked item
func.func @bincount(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %shape: tensor<2xi64>, %size: index, %weights: tensor<?xf32>) -> tensor<?x?xf32> {
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// One pass over the entries for any number of slices, with no division in it.
// CHECK-LABEL: @split
// CHECK: %[[GROUPED:.*]]:3 = segops_internal.group_by {{.*}} moved(%arg2 : tensor<?xf32>) offsets(%{{.*}} : tensor<4xindex>)
// CHECK-NOT: arith.div
// CHECK:   arith.shrui
// CHECK-NOT: arith.div
// CHECK:   segops_internal.yield
// CHECK-NOT: segops_internal.group_by
// CHECK-COUNT-3: tensor.extract_slice %[[GROUPED]]#1
func.func @split(%dim: index, %indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>) -> (tensor<?x2xi64>, tensor<?x2xi64>, tensor<?x2xi64>) {
  %0:9 = segops.sparse_split %dim, %indices, %values, %shape into 3 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
  return %0#0, %0#1, %0#2 : tensor<?x2xi64>, tensor<?x2xi64>, tensor<?x2xi64>
}
