// RUN: segops-opt %s --segops-to-loops | FileCheck %s

// A function with a segops op loses its signs, but an op that needs them gets them back.
// CHECK-LABEL: @mixed(%arg0: tensor<?xi8>, %arg1: tensor<1xi32>) -> tensor<1xf32>
// CHECK: unrealized_conversion_cast %{{.*}} : i8 to ui8
// CHECK: tosa.cast %{{.*}} : (tensor<1xui8>) -> tensor<1xf32>
func.func @mixed(%t: tensor<?xui8>, %i: tensor<1xi32>) -> tensor<1xf32> {
  %0 = segops.gather %t[%i] : tensor<?xui8>, tensor<1xi32> -> tensor<1xui8>
  %1 = tosa.cast %0 : (tensor<1xui8>) -> tensor<1xf32>
  return %1 : tensor<1xf32>
}

// CHECK-LABEL: @caller(%arg0: tensor<?xi8>,
func.func @caller(%t: tensor<?xui8>, %i: tensor<1xi32>) -> tensor<1xf32> {
  %0 = call @mixed(%t, %i) : (tensor<?xui8>, tensor<1xi32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

// CHECK-LABEL: @unrelated(%arg0: tensor<1xui8>) -> tensor<1xui8>
func.func @unrelated(%t: tensor<1xui8>) -> tensor<1xui8> {
  return %t : tensor<1xui8>
}
