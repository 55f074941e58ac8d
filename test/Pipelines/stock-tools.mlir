// The output of --segops-to-loops runs with nothing but upstream's tools.

// DEFINE: %{lower} = mlir-opt --convert-elementwise-to-linalg \
// DEFINE:   --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' \
// DEFINE:   --convert-linalg-to-loops --memref-expand --expand-strided-metadata --lower-affine \
// DEFINE:   --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts
// RUN: segops-opt %s --segops-to-loops | %{lower} | mlir-runner --entry-point-result=f32 | FileCheck %s
// RUN: segops-opt %S/../../examples/text/text.mlir --segops-to-loops | %{lower} | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=TEXT
// TEXT: define {{.*}} @main(

func.func @count(%indices: tensor<?x?xi64>, %values: tensor<?xi32>, %shape: tensor<?xi64>, %size: index, %weights: tensor<?xf32>) -> tensor<?x?xf32> {
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x?xi64>, tensor<?xi32>, tensor<?xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK: 5.000000e+00
func.func @main() -> f32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %0 = arith.constant dense<[[1, 0], [0, 1], [1, 1]]> : tensor<3x2xi64>
  %1 = arith.constant dense<2> : tensor<3xi32>
  %2 = arith.constant dense<2> : tensor<2xi64>
  %3 = arith.constant dense<[1.0, 2.0, 4.0]> : tensor<3xf32>
  %indices = tensor.cast %0 : tensor<3x2xi64> to tensor<?x?xi64>
  %values = tensor.cast %1 : tensor<3xi32> to tensor<?xi32>
  %shape = tensor.cast %2 : tensor<2xi64> to tensor<?xi64>
  %weights = tensor.cast %3 : tensor<3xf32> to tensor<?xf32>
  %bins = call @count(%indices, %values, %shape, %c3, %weights) : (tensor<?x?xi64>, tensor<?xi32>, tensor<?xi64>, index, tensor<?xf32>) -> tensor<?x?xf32>
  %bin = tensor.extract %bins[%c1, %c2] : tensor<?x?xf32>
  return %bin : f32
}
