// RUN: segops-opt %s --segops-import-tensor-ops | FileCheck %s --implicit-check-not='tensor.{{gather|scatter}} ' \
// RUN:   --implicit-check-not=cf.assert
// DEFINE: %{cube} = --input='[[[1,2],[3,4],[5,6]],[[7,8],[9,10],[11,12]]]'

// CHECK-LABEL: @rows
// CHECK: segops.gather %arg0
// RUN: %run --function=rows %{cube} --input='[[1]]' | FileCheck %s --check-prefix=ROWS
// ROWS{LITERAL}: tensor<1x3x2xi32> [[[7, 8], [9, 10], [11, 12]]]
func.func @rows(%t: tensor<2x3x2xi32>, %i: tensor<?x1xindex>) -> tensor<?x3x2xi32> {
  %0 = tensor.gather %t[%i] gather_dims([0]) : (tensor<2x3x2xi32>, tensor<?x1xindex>) -> tensor<?x3x2xi32>
  return %0 : tensor<?x3x2xi32>
}

// CHECK-LABEL: @two_dims
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<?x?x3xi32>)
// CHECK: segops.gather
// RUN: %run --function=two_dims %{cube} --input='[[1,0],[0,1]]' | FileCheck %s --check-prefix=TWO
// TWO{LITERAL}: tensor<2x1x3x1xi32> [[[[7], [9], [11]]], [[[2], [4], [6]]]]
// RUN: %run --function=two_dims %{cube} --input='[[0,2]]' | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: error: index 2 is not in [0, 2)
func.func @two_dims(%t: tensor<?x3x?xi32>, %i: tensor<?x2xi32>) -> tensor<?x1x3x1xi32> {
  %0 = tensor.gather %t[%i] gather_dims([0, 2]) : (tensor<?x3x?xi32>, tensor<?x2xi32>) -> tensor<?x1x3x1xi32>
  return %0 : tensor<?x1x3x1xi32>
}

// CHECK-LABEL: @scatter
// CHECK: segops.scatter_update
// RUN: %run --function=scatter %{cube} --input='[[2,1],[0,0]]' --input='[[-1,-2],[-3,-4]]' | FileCheck %s --check-prefix=SCATTER
// SCATTER{LITERAL}: [[[-3, 2], [3, 4], [5, -1]], [[-4, 8], [9, 10], [11, -2]]]
func.func @scatter(%t: tensor<2x3x2xi32>, %i: tensor<2x2xi64>, %u: tensor<2x2xi32>) -> tensor<2x3x2xi32> {
  %0 = tensor.scatter %u into %t[%i] scatter_dims([1, 2]) unique
      : (tensor<2x2xi32>, tensor<2x3x2xi32>, tensor<2x2xi64>) -> tensor<2x3x2xi32>
  return %0 : tensor<2x3x2xi32>
}
