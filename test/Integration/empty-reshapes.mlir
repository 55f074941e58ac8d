// A size of 0 may become static only after a reshape has joined it with a dynamic one.

// RUN: %run --input=3 --input='[0,0]' | FileCheck %s
// RUN: segops-run %s --target=cuda-emulated --input=3 --input='[0,0]' | FileCheck %s
// CHECK: tensor<0xf32> []
// CHECK-NEXT: tensor<2x3x0xf32>
func.func @main(%n: index, %ids: tensor<?xi32>) -> (tensor<?xf32>, tensor<?x?x?xf32>) {
  %c0 = arith.constant 0 : index
  %ones = arith.constant dense<1.0> : tensor<1xf32>
  %empty = tensor.empty(%n, %c0) : tensor<1x?x?xf32>
  %table = linalg.broadcast ins(%ones : tensor<1xf32>) outs(%empty : tensor<1x?x?xf32>) dimensions = [1, 2]
  %0 = tensor.collapse_shape %table [[0, 1, 2]] : tensor<1x?x?xf32> into tensor<?xf32>
  %1 = segops.gather %table[%ids] : tensor<1x?x?xf32>, tensor<?xi32> -> tensor<?x?x?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?x?x?xf32>
}
