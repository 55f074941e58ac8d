// RUN: %run --input='[[1,2],[3,4],["nan",6],[5,6],[7,8],[9,10]]' --input='[2,2,-1,2,0,2]' --input=3 | FileCheck %s
// CHECK: tensor<3x2xf32> {{\[}}[7.0, 8.0], [0.0, 0.0], [9.0, 11.0]]
// RUN: %run --input='[[1]]' --input='[-7]' --input=0 | FileCheck %s --check-prefix=NONE
// NONE: tensor<0x1xf32> []
// RUN: %run --input='[[],[]]' --input='[0,1]' --input=1152921504606846976 | FileCheck %s --check-prefix=THIN
// THIN: tensor<1152921504606846976x0xf32> []
func.func @main(%data: tensor<?x?xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x?xf32> {
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x?xf32>, tensor<?xi32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// Halves add up in f32: in their own type these sums would stall at 256 and 2048.
// RUN: %run --function=halves | FileCheck %s --check-prefix=HALVES
// HALVES: tensor<1xbf16> [64.0]
// HALVES: tensor<1xf16> [64.0]
func.func @halves() -> (tensor<1xbf16>, tensor<1xf16>) {
  %brain = arith.constant dense<1.0> : tensor<4096xbf16>
  %half = arith.constant dense<1.0> : tensor<4096xf16>
  %ids = arith.constant dense<0> : tensor<4096xui8>
  %n = arith.constant 1 : index
  %0 = segops.unsorted_segment_sqrt_n %brain, %ids, %n : tensor<4096xbf16>, tensor<4096xui8> -> tensor<1xbf16>
  %1 = segops.unsorted_segment_sqrt_n %half, %ids, %n : tensor<4096xf16>, tensor<4096xui8> -> tensor<1xf16>
  return %0, %1 : tensor<1xbf16>, tensor<1xf16>
}

// RUN: %run --function=complex --input='[[[1,"inf"],[1,2]],[[1,3],[5,4]]]' --input='[[0,0],[0,0]]' | FileCheck %s --check-prefix=COMPLEX
// COMPLEX: tensor<1xcomplex<f32>> {{\[}}[4.0, inf]]
func.func @complex(%data: tensor<?x?xcomplex<f32>>, %ids: tensor<?x?xi64>) -> tensor<?xcomplex<f32>> {
  %n = arith.constant 1 : index
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x?xcomplex<f32>>, tensor<?x?xi64> -> tensor<?xcomplex<f32>>
  return %0 : tensor<?xcomplex<f32>>
}

// RUN: %run --function=one_row --input='[[1,2,3],[4,5,6]]' --input=1 | FileCheck %s --check-prefix=ROW
// ROW: tensor<2x2x3xf64> {{\[\[}}[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]], {{\[}}[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]
func.func @one_row(%data: tensor<?x?xf64>, %id: tensor<i16>) -> tensor<2x?x?xf64> {
  %n = arith.constant 2 : index
  %0 = segops.unsorted_segment_sqrt_n %data, %id, %n : tensor<?x?xf64>, tensor<i16> -> tensor<2x?x?xf64>
  return %0 : tensor<2x?x?xf64>
}

// RUN: %run --function=static_zero --input='[[],[]]' --input='[0,1]' | FileCheck %s --check-prefix=ZERO
// ZERO: tensor<2x0x0xf32> []
func.func @static_zero(%data: tensor<?x0x?xf32>, %ids: tensor<?xi32>) -> tensor<?x?x?xf32> {
  %n = arith.constant 2 : index
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x0x?xf32>, tensor<?xi32> -> tensor<?x?x?xf32>
  return %0 : tensor<?x?x?xf32>
}
