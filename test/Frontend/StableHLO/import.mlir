// RUN: segops-opt %s --segops-import-stablehlo --split-input-file --canonicalize | FileCheck %s --implicit-check-not='{{"stablehlo[.a-z_]*"}}'
// RUN: segops-opt %s --segops-import-stablehlo=keep-others --split-input-file | FileCheck %s --check-prefix=KEEP --implicit-check-not='"stablehlo.gather"' --implicit-check-not='"stablehlo.scatter"'
// RUN: segops-opt %s --segops-import-stablehlo --segops-prepare --canonicalize --split-input-file | FileCheck %s --check-prefix=FUSED

// CHECK-LABEL: @pool
// CHECK-SAME: segops.updates = array<i64>
// CHECK: segops.gather %arg0
// CHECK: segops.unsorted_segment_sum
// KEEP-LABEL: @pool
// KEEP: segops.gather
// KEEP: "stablehlo.multiply"
// KEEP: segops.unsorted_segment_sum
// FUSED-LABEL: @pool
// FUSED-NOT: tensor<100x16xf32>
// FUSED: return
func.func @pool(%table: tensor<9x16xf32>, %rows: tensor<100x1xi32>, %ids: tensor<100x1xi32>, %weights: tensor<100xf32>) -> tensor<5x16xf32> {
  %0 = "stablehlo.gather"(%table, %rows) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 16>}> : (tensor<9x16xf32>, tensor<100x1xi32>) -> tensor<100x16xf32>
  %1 = "stablehlo.broadcast_in_dim"(%weights) <{broadcast_dimensions = array<i64: 0>}> : (tensor<100xf32>) -> tensor<100x16xf32>
  %2 = "stablehlo.multiply"(%0, %1) : (tensor<100x16xf32>, tensor<100x16xf32>) -> tensor<100x16xf32>
  %3 = "stablehlo.constant"() <{value = dense<0.0> : tensor<5x16xf32>}> : () -> tensor<5x16xf32>
  %4 = "stablehlo.scatter"(%3, %ids, %2) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%sum) : (tensor<f32>) -> ()
  }) : (tensor<5x16xf32>, tensor<100x1xi32>, tensor<100x16xf32>) -> tensor<5x16xf32>
  return %4 : tensor<5x16xf32>
}

// -----

// Only a donated argument may be updated in place.
// CHECK-LABEL: @batched_maximum
// CHECK-SAME: segops.updates = array<i64: 0>
// CHECK: segops.scatter_max {{.*}}mode = "drop"
func.func @batched_maximum(%x: tensor<2x7xui8> {tf.aliasing_output = 0 : i32}, %at: tensor<2x3xui64>, %y: tensor<2x3x2xui8>) -> tensor<2x7xui8> {
  %0 = "stablehlo.scatter"(%x, %at, %y) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}> ({
  ^bb0(%a: tensor<ui8>, %b: tensor<ui8>):
    %most = "stablehlo.maximum"(%b, %a) : (tensor<ui8>, tensor<ui8>) -> tensor<ui8>
    "stablehlo.return"(%most) : (tensor<ui8>) -> ()
  }) : (tensor<2x7xui8>, tensor<2x3xui64>, tensor<2x3x2xui8>) -> tensor<2x7xui8>
  return %0 : tensor<2x7xui8>
}

// -----

// CHECK-LABEL: @another_combiner
// CHECK: scf.for
// CHECK: arith.subf
func.func @another_combiner(%x: tensor<?xf32>, %at: tensor<?xi64>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "stablehlo.scatter"(%x, %at, %y) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = "stablehlo.subtract"(%b, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%less) : (tensor<f32>) -> ()
  }) : (tensor<?xf32>, tensor<?xi64>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @shapes
// CHECK: tensor.concat
// CHECK: tensor.extract_slice
// CHECK: tensor.insert_slice
// KEEP-LABEL: @shapes
// KEEP: #stablehlo<comparison_direction LT>
func.func @shapes(%x: tensor<2x6xf32>, %zero: tensor<f32>, %at: tensor<i32>) -> tensor<3x4xi1> {
  %0 = "stablehlo.concatenate"(%x, %x) <{dimension = 0 : i64}> : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<4x6xf32>
  %1 = "stablehlo.slice"(%0) <{limit_indices = array<i64: 4, 6>, start_indices = array<i64: 0, 1>, strides = array<i64: 1, 2>}> : (tensor<4x6xf32>) -> tensor<4x3xf32>
  %2 = "stablehlo.transpose"(%1) <{permutation = array<i64: 1, 0>}> : (tensor<4x3xf32>) -> tensor<3x4xf32>
  %3 = "stablehlo.dynamic_slice"(%x, %at, %at) <{slice_sizes = array<i64: 1, 2>}> : (tensor<2x6xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
  %4 = "stablehlo.dynamic_update_slice"(%2, %3, %at, %at) : (tensor<3x4xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<3x4xf32>
  %5 = "stablehlo.pad"(%3, %zero) <{edge_padding_high = array<i64: 1, 0>, edge_padding_low = array<i64: 0, 3>, interior_padding = array<i64: 0, 1>}> : (tensor<1x2xf32>, tensor<f32>) -> tensor<2x6xf32>
  %6 = "stablehlo.reverse"(%5) <{dimensions = array<i64: 1>}> : (tensor<2x6xf32>) -> tensor<2x6xf32>
  %7 = "stablehlo.reshape"(%6) : (tensor<2x6xf32>) -> tensor<3x4xf32>
  %8 = "stablehlo.compare"(%4, %7) <{comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xi1>
  return %8 : tensor<3x4xi1>
}

// -----

// CHECK-LABEL: @sums
// CHECK: iterator_types = ["parallel", "parallel", "reduction"]
// CHECK: iterator_types = ["parallel", "reduction"]
func.func @sums(%x: tensor<?x6xf32>, %zero: tensor<f32>) -> tensor<?xf32> {
  %0 = "stablehlo.iota"() <{iota_dimension = 1 : i64}> : () -> tensor<6x3xf32>
  %1 = "stablehlo.dot_general"(%x, %0) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}> : (tensor<?x6xf32>, tensor<6x3xf32>) -> tensor<?x3xf32>
  %2 = "stablehlo.reduce"(%1, %zero) <{dimensions = array<i64: 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%sum) : (tensor<f32>) -> ()
  }) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}

// -----

// A size that passes through tensors is still known.
// CHECK-LABEL: @dynamic_sizes
// CHECK-NOT: tensor.extract
// CHECK: return
func.func @dynamic_sizes(%x: tensor<?xf32>) -> tensor<?x4xf32> {
  %0 = "stablehlo.get_dimension_size"(%x) <{dimension = 0 : i64}> : (tensor<?xf32>) -> tensor<i32>
  %1 = "stablehlo.reshape"(%0) : (tensor<i32>) -> tensor<1xi32>
  %2 = "stablehlo.constant"() <{value = dense<4> : tensor<1xi32>}> : () -> tensor<1xi32>
  %3 = "stablehlo.concatenate"(%1, %2) <{dimension = 0 : i64}> : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %4 = "stablehlo.dynamic_broadcast_in_dim"(%x, %3) <{broadcast_dimensions = array<i64: 0>}> : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x4xf32>
  return %4 : tensor<?x4xf32>
}
