// The output of --segops-to-loops runs with nothing but upstream's tools.

// RUN: segops-opt %s --segops-to-loops \
// RUN: | mlir-opt --one-shot-bufferize --convert-linalg-to-loops --expand-strided-metadata --lower-affine \
// RUN:     --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner --entry-point-result=f32 | FileCheck %s

// CHECK: 5.000000e+00
func.func @main() -> f32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %data = arith.constant dense<[1.0, 2.0, 9.0, 3.0, 4.0]> : tensor<5xf32>
  %ids = arith.constant dense<[1, 1, 0, 1, 1]> : tensor<5xi32>
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %c2 : tensor<5xf32>, tensor<5xi32> -> tensor<2xf32>
  %1 = tensor.extract %0[%c1] : tensor<2xf32>
  return %1 : f32
}
