// RUN: segops-opt %s --segops-decompose --canonicalize --cse --segops-fuse --canonicalize | FileCheck %s

// CHECK-LABEL: func @both_sides
// CHECK: segops_internal.check
// CHECK-NOT: tensor.empty({{.*}}) : tensor<?x8xf32>
// CHECK: segops_internal.keyed_reduce {{.*}} fused
// CHECK: arith.mulf
// CHECK: finish
// CHECK: math.exp
// CHECK-NOT: linalg.
// CHECK: return
func.func @both_sides(%table: tensor<?x8xf32>, %rows: tensor<?xi32>, %ids: tensor<?xi32>) -> tensor<5x8xf32> {
  %n = arith.constant 5 : index
  %0 = segops.gather %table[%rows] : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  %1 = linalg.mul ins(%0, %0 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%0 : tensor<?x8xf32>) -> tensor<?x8xf32>
  %2 = segops.unsorted_segment_sum %1, %ids, %n : tensor<?x8xf32>, tensor<?xi32> -> tensor<5x8xf32>
  %3 = linalg.exp ins(%2 : tensor<5x8xf32>) outs(%2 : tensor<5x8xf32>) -> tensor<5x8xf32>
  return %3 : tensor<5x8xf32>
}

// CHECK-LABEL: func @reads_its_destination
// CHECK: segops_internal.keyed_reduce
// CHECK-NOT: fused
// CHECK: return
func.func @reads_its_destination(%ref: tensor<?x8xf32>, %from: tensor<?xi32>, %to: tensor<?xi32>) -> tensor<?x8xf32> {
  %0 = segops.gather %ref[%from] : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  %1 = segops.scatter_min %ref[%to], %0 : tensor<?x8xf32>, tensor<?xi32>, tensor<?x8xf32> -> tensor<?x8xf32>
  return %1 : tensor<?x8xf32>
}

// Wide rows that are made of gathered ones are computed by each reader.
// CHECK-LABEL: func @shared_wide_rows
// CHECK-NOT: {{linalg.map|map_items}}
// CHECK-COUNT-2: arith.negf {{.*}} : f32
// CHECK: return
func.func @shared_wide_rows(%table: tensor<?x9xf32>, %ids: tensor<?xi32>, %n: index)
    -> (tensor<?x9xf32>, tensor<?x9xf32>) {
  %0 = segops.gather %table[%ids] : tensor<?x9xf32>, tensor<?xi32> -> tensor<?x9xf32>
  %1 = linalg.map { arith.negf } ins(%0 : tensor<?x9xf32>) outs(%0 : tensor<?x9xf32>)
  %2 = segops.unsorted_segment_sum %1, %ids, %n : tensor<?x9xf32>, tensor<?xi32> -> tensor<?x9xf32>
  %3 = segops.unsorted_segment_max %1, %ids, %n : tensor<?x9xf32>, tensor<?xi32> -> tensor<?x9xf32>
  return %2, %3 : tensor<?x9xf32>, tensor<?x9xf32>
}

// So are broadcasts, such as the gradient of a sum along rows.
// CHECK-LABEL: func @shared_broadcast
// CHECK-NOT: linalg.broadcast
// CHECK-COUNT-2: keyed_reduce {{.*}} in_order(%arg1, %arg0 :
func.func @shared_broadcast(%x: tensor<7xf32>, %ids: tensor<7xi32>, %n: index) -> (tensor<?x9xf32>, tensor<?x9xf32>) {
  %0 = tensor.empty() : tensor<7x9xf32>
  %1 = linalg.broadcast ins(%x : tensor<7xf32>) outs(%0 : tensor<7x9xf32>) dimensions = [1]
  %2 = segops.unsorted_segment_sum %1, %ids, %n : tensor<7x9xf32>, tensor<7xi32> -> tensor<?x9xf32>
  %3 = segops.unsorted_segment_max %1, %ids, %n : tensor<7x9xf32>, tensor<7xi32> -> tensor<?x9xf32>
  return %2, %3 : tensor<?x9xf32>, tensor<?x9xf32>
}

// CHECK-LABEL: func @shared_narrow_rows
// CHECK: segops_internal.map_items
// CHECK: arith.negf
// CHECK-NOT: arith.negf
// CHECK: return
func.func @shared_narrow_rows(%table: tensor<?x8xf32>, %ids: tensor<?xi32>, %n: index)
    -> (tensor<?x8xf32>, tensor<?x8xf32>) {
  %0 = segops.gather %table[%ids] : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  %1 = linalg.map { arith.negf } ins(%0 : tensor<?x8xf32>) outs(%0 : tensor<?x8xf32>)
  %2 = segops.unsorted_segment_sum %1, %ids, %n : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  %3 = segops.unsorted_segment_max %1, %ids, %n : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  return %2, %3 : tensor<?x8xf32>, tensor<?x8xf32>
}

// Rows that must be stored anyway are not computed a second time.
// CHECK-LABEL: func @returned_rows
// CHECK: segops_internal.map_items
// CHECK: arith.negf
// CHECK-NOT: arith.negf
// CHECK: return
func.func @returned_rows(%table: tensor<?x9xf32>, %ids: tensor<?xi32>, %n: index)
    -> (tensor<?x9xf32>, tensor<?x9xf32>) {
  %0 = segops.gather %table[%ids] : tensor<?x9xf32>, tensor<?xi32> -> tensor<?x9xf32>
  %1 = linalg.map { arith.negf } ins(%0 : tensor<?x9xf32>) outs(%0 : tensor<?x9xf32>)
  %2 = segops.unsorted_segment_sum %1, %ids, %n : tensor<?x9xf32>, tensor<?xi32> -> tensor<?x9xf32>
  return %1, %2 : tensor<?x9xf32>, tensor<?x9xf32>
}

// With one column, nothing needs the indices of the heads, which the body starts with.
// CHECK-LABEL: func @unused_indices
// CHECK: segops_internal.map_items {{.*}} sum
// CHECK-NOT: linalg.reduce
func.func @unused_indices(%table: tensor<?x1xf32>, %ids: tensor<12xi32>, %heads: index, %length: index,
                          %zeros: tensor<12xf32>) -> tensor<12xf32> {
  %0 = segops.gather %table[%ids] : tensor<?x1xf32>, tensor<12xi32> -> tensor<12x?xf32>
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [12, %heads, %length] : tensor<12x?xf32> into tensor<12x?x?xf32>
  %2 = linalg.map { arith.negf } ins(%1 : tensor<12x?x?xf32>) outs(%1 : tensor<12x?x?xf32>)
  %3 = tensor.collapse_shape %2 [[0], [1, 2]] : tensor<12x?x?xf32> into tensor<12x?xf32>
  %4 = linalg.reduce { arith.addf } ins(%3 : tensor<12x?xf32>) outs(%zeros : tensor<12xf32>) dimensions = [1]
  return %4 : tensor<12xf32>
}
