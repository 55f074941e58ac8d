// Programs whose tensors pass between scalar code and whole-tensor ops, which
// on a GPU means between the host and the device.

// RUN: %run --function=strided --input='[[1,2,3],[4,5,6]]' | FileCheck %s --check-prefix=STRIDED
// STRIDED: tensor<2x2xi32> {{\[}}[2, 3], [5, 6]]
// STRIDED-NEXT: tensor<2x3xi32> {{\[}}[1, 2, 3], [4, 5, 6]]
func.func @strided(%x: tensor<?x?xi32>) -> (tensor<2x2xi32>, tensor<?x?xi32>) {
  %0 = tensor.extract_slice %x[0, 1] [2, 2] [1, 1] : tensor<?x?xi32> to tensor<2x2xi32>
  return %0, %x : tensor<2x2xi32>, tensor<?x?xi32>
}

// A slice at an odd offset cannot be read in vectors.
// RUN: %run --function=misaligned --input='[[0,1,2,3,4,5,6,7],[8,9,10,11,12,13,14,15]]' --input='[1,0]' --input=1 | FileCheck %s --check-prefix=ODD
// RUN: %run --function=misaligned --input='[[0,1,2,3,4,5,6,7],[8,9,10,11,12,13,14,15]]' --input='[1,0]' --input=4 | FileCheck %s --check-prefix=EVEN
// ODD: {{\[}}[9.0, 10.0, 11.0, 12.0], [1.0, 2.0, 3.0, 4.0]]
// EVEN: {{\[}}[12.0, 13.0, 14.0, 15.0], [4.0, 5.0, 6.0, 7.0]]
func.func @misaligned(%x: tensor<2x8xf32>, %ids: tensor<2xi32>, %at: index) -> tensor<2x4xf32> {
  %n = arith.constant 2 : index
  %rows = tensor.extract_slice %x[0, %at] [2, 4] [1, 1] : tensor<2x8xf32> to tensor<2x4xf32>
  %0 = segops.unsorted_segment_sqrt_n %rows, %ids, %n : tensor<2x4xf32>, tensor<2xi32> -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// Each read must see the write, or the whole-tensor op, before it.
// RUN: %run --function=ping_pong --input='[1,2,3]' | FileCheck %s --check-prefix=PING
// PING: tensor<3xi32> [12, 22, 30]
func.func @ping_pong(%x: tensor<3xi32>) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %x) -> tensor<3xi32> {
    %doubled = arith.addi %t, %t : tensor<3xi32>
    %own = tensor.extract %doubled[%i] : tensor<3xi32>
    %first = tensor.extract %t[%c0] : tensor<3xi32>
    %sum = arith.addi %own, %first : i32
    %new = tensor.insert %sum into %doubled[%i] : tensor<3xi32>
    scf.yield %new : tensor<3xi32>
  }
  return %r : tensor<3xi32>
}

// A shape, a constant and scalars of awkward types, each used on both sides.
// RUN: %run --function=both --input='[2,3]' --input=true --input=1.5 --input='[0,1]' | FileCheck %s --check-prefix=BOTH
// BOTH: tensor<2xi64> [12, 23]
// BOTH-NEXT: tensor<3xi1> [true, true, true]
// BOTH-NEXT: tensor<3xbf16> [1.5, 1.5, 1.5]
// BOTH-NEXT: tensor<20xcomplex<f64>> {{\[}}[0.0, 1.0], [0.0, 1.0],
func.func @both(%shape: tensor<2xi64>, %flag: i1, %half: bf16, %z: complex<f64>)
    -> (tensor<2xi64>, tensor<?xi1>, tensor<?xbf16>, tensor<?xcomplex<f64>>) {
  %c1 = arith.constant 1 : index
  %table = arith.constant dense<[10, 20]> : tensor<2xi64>
  %sum = arith.addi %shape, %table : tensor<2xi64>
  %size = tensor.extract %shape[%c1] : tensor<2xi64>
  %n = arith.index_cast %size : i64 to index
  %at = arith.andi %n, %c1 : index
  %entry = tensor.extract %table[%at] : tensor<2xi64>
  %m = arith.index_cast %entry : i64 to index
  %flags = tensor.splat %flag[%n] : tensor<?xi1>
  %halves = tensor.splat %half[%n] : tensor<?xbf16>
  %room = tensor.empty(%m) : tensor<?xcomplex<f64>>
  %zs = linalg.fill ins(%z : complex<f64>) outs(%room : tensor<?xcomplex<f64>>) -> tensor<?xcomplex<f64>>
  return %sum, %flags, %halves, %zs : tensor<2xi64>, tensor<?xi1>, tensor<?xbf16>, tensor<?xcomplex<f64>>
}

// The error is that of the first op to fail, though the host meets its own sooner.
// RUN: %run --function=first_error --input='[1.0]' --input='[5]' --input=-1 | FileCheck %s --check-prefix=FIRST
// FIRST: placement.mlir:[[#@LINE+3]]:8: error: segment id 5 is not below num_segments, 2
func.func @first_error(%x: tensor<?xf32>, %ids: tensor<?xi32>, %m: index) -> (tensor<?xf32>, tensor<?xf32>) {
  %n = arith.constant 2 : index
  %0 = segops.unsorted_segment_sqrt_n %x, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  %1 = segops.unsorted_segment_sqrt_n %x, %ids, %m : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}

// Exact instructions, library calls and generated helpers.
// RUN: %run --function=functions --input='[2.0,1e-10]' --input='[3,2]' | FileCheck %s --check-prefix=FUNCTIONS
// FUNCTIONS: [1.4142135, 1e-05]
// FUNCTIONS-NEXT: [6.38905{{[0-9]*}}, 1e-10]
// FUNCTIONS-NEXT: [0.0, 1e-10]
// FUNCTIONS-NEXT: [27, 4]
func.func @functions(%x: tensor<?xf32>, %n: tensor<?xi32>)
    -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>) {
  %0 = math.sqrt %x : tensor<?xf32>
  %1 = math.expm1 %x : tensor<?xf32>
  %up = math.ceil %x : tensor<?xf32>
  %2 = arith.remf %x, %up : tensor<?xf32>
  %3 = math.ipowi %n, %n : tensor<?xi32>
  return %0, %1, %2, %3 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>
}
