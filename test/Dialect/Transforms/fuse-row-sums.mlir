// RUN: segops-opt %s --segops-decompose --canonicalize --segops-fuse-row-sums --canonicalize | FileCheck %s

// CHECK-LABEL: @gathered
// CHECK-NOT: tensor.empty
// CHECK: scf.for %[[COLUMN:.*]] = %c0 to %c8
// CHECK:   tensor.extract %arg0[%{{.*}}, %[[COLUMN]]]
// CHECK:   arith.addf
// CHECK: } {segops.row}
func.func @gathered(%table: tensor<9x8xf32>, %at: tensor<5xi32>, %init: tensor<5xf32>) -> tensor<5xf32> {
  %0 = segops.gather %table[%at] : tensor<9x8xf32>, tensor<5xi32> -> tensor<5x8xf32>
  %1 = linalg.reduce { arith.addf } ins(%0 : tensor<5x8xf32>) outs(%init : tensor<5xf32>) dimensions = [1]
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: @plain
// CHECK: } {segops.row}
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
