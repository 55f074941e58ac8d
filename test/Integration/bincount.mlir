// RUN: %run --input='[[1,0],[0,3],[1,2],[1,1],[0,0]]' --input='[2,0,2,-1,3]' --input='[2,4]' --input=3 --input='[]' | FileCheck %s --check-prefix=COUNTS
// COUNTS: tensor<2x3xf32> {{\[}}[1.0, 0.0, 0.0], [0.0, 0.0, 2.0]]
// RUN: %run --input='[[1,0,0],[1,2,0]]' --input='[2,2]' --input='[2,4,1]' --input=3 --input='[0.5,-2]' | FileCheck %s --check-prefix=WEIGHTS
// WEIGHTS: tensor<2x3xf32> {{\[}}[0.0, 0.0, 0.0], [0.0, 0.0, -1.5]]
func.func @main(%indices: tensor<?x?xi64>, %values: tensor<?xi32>, %shape: tensor<?xi64>, %size: index, %weights: tensor<?xf32>) -> tensor<?x?xf32> {
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x?xi64>, tensor<?xi32>, tensor<?xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// RUN: %run --function=binary --input='[[0],[1],[2],[3]]' --input='[2,2,0,4294967297]' --input='[4]' --input='[0,0,-5,1]' | FileCheck %s --check-prefix=BINARY
// BINARY: tensor<4xi64> [1, 0, 1, 0]
func.func @binary(%indices: tensor<?x1xi64>, %values: tensor<?xi64>, %shape: tensor<1xi64>, %weights: tensor<?xi64>) -> tensor<4xi64> {
  %size = arith.constant 4 : index
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights {binary_output = true} : tensor<?x1xi64>, tensor<?xi64>, tensor<1xi64>, tensor<?xi64> -> tensor<4xi64>
  return %0 : tensor<4xi64>
}

// Counts are exact: adding ones in f32 would stall at 16777216.
// RUN: %run --function=many --input=17000000 | FileCheck %s --check-prefix=MANY
// MANY: tensor<1xf32> [1.7e+07]
func.func @many(%n: index) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %zero64 = arith.constant 0 : i64
  %zero32 = arith.constant 0 : i32
  %indices = tensor.splat %zero64[%n] : tensor<?x1xi64>
  %values = tensor.splat %zero32[%n] : tensor<?xi32>
  %shape = arith.constant dense<1> : tensor<1xi64>
  %none = tensor.empty() : tensor<0xf32>
  %0 = segops.sparse_bincount %indices, %values, %shape, %c1, %none : tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64>, tensor<0xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
