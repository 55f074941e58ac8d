// RUN: segops-opt %s --pass-pipeline='builtin.module(func.func(affine-simplify-min-max))' | FileCheck %s --implicit-check-not=affine.min

#least = affine_map<()[size, bound] -> (size, bound + 2)>

// CHECK-LABEL: @sizes
// CHECK: return
func.func @sizes(%d: tensor<?x?xf32>, %i: tensor<?xi32>, %n: index, %at: tensor<?x1xi64>, %shape: tensor<1xi64>)
    -> (index, index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %d, %c0 : tensor<?x?xf32>
  %width = tensor.dim %d, %c1 : tensor<?x?xf32>
  %count = tensor.dim %i, %c0 : tensor<?xi32>
  %sum = segops.unsorted_segment_sum %d, %i, %n : tensor<?x?xf32>, tensor<?xi32> -> tensor<?x?xf32>
  %taken = segops.gather %d[%i] : tensor<?x?xf32>, tensor<?xi32> -> tensor<?x?xf32>
  %new = segops.scatter_min %d[%i], %taken : tensor<?x?xf32>, tensor<?xi32>, tensor<?x?xf32> -> tensor<?x?xf32>
  %offsets, %order = segops.group %i, %n : tensor<?xi32> -> tensor<?xi64>, tensor<?xi64>
  %is:2, %vs:2, %ss:2 = segops.sparse_split %c0, %at, %i, %shape into 2
      : tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64> -> tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64>
  %0 = tensor.dim %sum, %c0 : tensor<?x?xf32>
  %1 = tensor.dim %sum, %c1 : tensor<?x?xf32>
  %2 = tensor.dim %taken, %c0 : tensor<?x?xf32>
  %3 = tensor.dim %new, %c0 : tensor<?x?xf32>
  %4 = tensor.dim %offsets, %c0 : tensor<?xi64>
  %5 = tensor.dim %vs#1, %c0 : tensor<?xi32>
  %m0 = affine.min #least()[%0, %n]
  %m1 = affine.min #least()[%1, %width]
  %m2 = affine.min #least()[%2, %count]
  %m3 = affine.min #least()[%3, %rows]
  %m4 = affine.min #least()[%4, %n]
  %m5 = affine.min #least()[%5, %count]
  return %m0, %m1, %m2, %m3, %m4, %m5 : index, index, index, index, index, index
}
