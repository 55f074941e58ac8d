// RUN: segops-opt %s --segops-decompose --segops-simplify --segops-fuse --segops-simplify | FileCheck %s

!rows = tensor<?x2x8xf32>
!heads = tensor<?x2xf32>
#element = affine_map<(e, h, c) -> (e, h, c)>
#head = affine_map<(e, h, c) -> (e, h)>

// The row takes its heads from the op that has them.
// CHECK-LABEL: @weighted
// CHECK: map_items items({{.*}}) row(%c2, %c8) in_order(%arg1 : tensor<?xi32>)
// CHECK-SAME: ins(%{{.*}}[scalar 1, row 0 through 1] : tensor<?x16xf32>, %arg2[item, row 0] : tensor<?x2xf32>)
// CHECK-NOT: {{map_items|linalg.elementwise|arith.divui}}
func.func @weighted(%table: !rows, %at: tensor<?xi32>, %weights: !heads) -> !rows {
  %0 = segops.gather %table[%at] : !rows, tensor<?xi32> -> !rows
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [#element, #head, #element]
      ins(%0, %weights : !rows, !heads) outs(%0 : !rows) -> !rows
  return %1 : !rows
}

// CHECK-LABEL: @sums
// CHECK: map_items {{.*}} row(%c2, %c8) {{.*}}[scalar 1, row 0 through 1] {{.*}} outs(%arg2 : tensor<?x2xf32>) sum
// CHECK-NOT: map_items
func.func @sums(%table: !rows, %at: tensor<?xi32>, %init: !heads) -> !heads {
  %0 = segops.gather %table[%at] : !rows, tensor<?xi32> -> !rows
  %1 = linalg.reduce { arith.addf } ins(%0 : !rows) outs(%init : !heads) dimensions = [2]
  return %1 : !heads
}

// Where nothing tells the heads apart, the row is flat. Equal ids give one scalar.
// CHECK-LABEL: @flat
// CHECK: map_items items(%{{[a-z_0-9]+}}) in_order
// CHECK-SAME: [scalar 1, row 0] {{.*}}[scalar 1, row 0]
func.func @flat(%x: tensor<5x2x8xf32>, %y: tensor<5x2x8xf32>, %at: tensor<?xi32>) -> !rows {
  %0 = segops.gather %x[%at] : tensor<5x2x8xf32>, tensor<?xi32> -> !rows
  %1 = segops.gather %y[%at] : tensor<5x2x8xf32>, tensor<?xi32> -> !rows
  %2 = linalg.add ins(%0, %1 : !rows, !rows) outs(%0 : !rows) -> !rows
  return %2 : !rows
}

// A reduction's `finish` gets heads of its own.
// CHECK-LABEL: @bias
// CHECK: keyed_reduce items(%{{[#0-9]+}}) in_order{{.*}} finish_row(%c2, %c8)
// CHECK-NOT: {{linalg.elementwise|arith.divui}}
func.func @bias(%x: !rows, %ids: tensor<?xi32>, %n: index, %bias: tensor<2xf32>) -> !rows {
  %0 = segops.unsorted_segment_sum %x, %ids, %n : !rows, tensor<?xi32> -> !rows
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<add> indexing_maps = [#element, affine_map<(e, h, c) -> (h)>, #element]
      ins(%0, %bias : !rows, tensor<2xf32>) outs(%0 : !rows) -> !rows
  return %1 : !rows
}

// CHECK-LABEL: @plain
// CHECK: map_items {{.*}} ins(%arg0[item, row 0] : tensor<5x8xf32>) {{.*}} sum
func.func @plain(%rows: tensor<5x8xf32>, %init: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.reduce { arith.addf } ins(%rows : tensor<5x8xf32>) outs(%init : tensor<5xf32>) dimensions = [1]
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: @of_the_host
// CHECK: linalg.reduce
func.func @of_the_host(%rows: tensor<5x8xf32>, %init: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.reduce { arith.addf } ins(%rows : tensor<5x8xf32>) outs(%init : tensor<5xf32>) dimensions = [1] {segops.host}
  return %0 : tensor<5xf32>
}

// The sizes that split an item are computed before the op that uses them.
// CHECK-LABEL: @narrower_rows
// CHECK: map_items
// CHECK-NOT: {{map_items|linalg.abs}}
func.func @narrower_rows(%table: tensor<?x4xf32>, %at: tensor<?xi32>, %n: index) -> tensor<?x2xf32> {
  %0 = segops.gather %table[%at] : tensor<?x4xf32>, tensor<?xi32> -> tensor<?x4xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %2 = tensor.expand_shape %1 [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  %3 = linalg.abs ins(%2 : tensor<?x2xf32>) outs(%2 : tensor<?x2xf32>) -> tensor<?x2xf32>
  return %3 : tensor<?x2xf32>
}
