// RUN: segops-opt %s --segops-erase-signs | FileCheck %s

// CHECK-LABEL: @signs(%arg0: tensor<?xi32>) -> (tensor<?xi32>, tensor<2xi8>)
// CHECK-NEXT: %[[CONSTANT:.*]] = arith.constant dense<[-1, 1]> : tensor<2xi8>
// CHECK-NEXT: return %arg0, %[[CONSTANT]]
func.func @signs(%t: tensor<?xui32>) -> (tensor<?xi32>, tensor<2xui8>) {
  %0 = tensor.bitcast %t : tensor<?xui32> to tensor<?xi32>
  %1 = arith.constant dense<[255, 1]> : tensor<2xui8>
  return %0, %1 : tensor<?xi32>, tensor<2xui8>
}
