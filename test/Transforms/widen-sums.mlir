// RUN: segops-opt %s --segops-widen-sums | FileCheck %s

// CHECK-LABEL: @long
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<?x4xf32>) outs(%{{.*}} : tensor<4xf64>)
// CHECK: arith.addf {{.*}} : f64
// CHECK: arith.truncf
func.func @long(%x: tensor<?x4xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce {arith.addf} ins(%x : tensor<?x4xf32>) outs(%init : tensor<4xf32>) dimensions = [0]
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @short_or_no_sum
// CHECK-NOT: f64
func.func @short_or_no_sum(%x: tensor<?x1024xf32>, %rows: tensor<?xf32>, %columns: tensor<1024xf32>) {
  %0 = linalg.reduce {arith.addf} ins(%x : tensor<?x1024xf32>) outs(%rows : tensor<?xf32>) dimensions = [1]
  %1 = linalg.reduce {arith.mulf} ins(%x : tensor<?x1024xf32>) outs(%columns : tensor<1024xf32>) dimensions = [0]
  return
}
