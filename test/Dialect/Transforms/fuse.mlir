// RUN: segops-opt %s --segops-decompose --canonicalize --cse --segops-fuse --canonicalize | FileCheck %s

// CHECK-LABEL: func @both_sides
// CHECK: segops_internal.check
// CHECK-NOT: tensor.empty({{.*}}) : tensor<?x8xf32>
// CHECK: segops_internal.keyed_reduce {{.*}} fused
// CHECK: arith.mulf
// CHECK: finish
// CHECK: math.exp
// CHECK-NOT: linalg.
// CHECK: return
func.func @both_sides(%table: tensor<?x8xf32>, %rows: tensor<?xi32>, %ids: tensor<?xi32>) -> tensor<5x8xf32> {
  %n = arith.constant 5 : index
  %0 = segops.gather %table[%rows] : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  %1 = linalg.mul ins(%0, %0 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%0 : tensor<?x8xf32>) -> tensor<?x8xf32>
  %2 = segops.unsorted_segment_sum %1, %ids, %n : tensor<?x8xf32>, tensor<?xi32> -> tensor<5x8xf32>
  %3 = linalg.exp ins(%2 : tensor<5x8xf32>) outs(%2 : tensor<5x8xf32>) -> tensor<5x8xf32>
  return %3 : tensor<5x8xf32>
}

// CHECK-LABEL: func @reads_its_destination
// CHECK: segops_internal.keyed_reduce
// CHECK-NOT: fused
// CHECK: return
func.func @reads_its_destination(%ref: tensor<?x8xf32>, %from: tensor<?xi32>, %to: tensor<?xi32>) -> tensor<?x8xf32> {
  %0 = segops.gather %ref[%from] : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  %1 = segops.scatter_min %ref[%to], %0 : tensor<?x8xf32>, tensor<?xi32>, tensor<?x8xf32> -> tensor<?x8xf32>
  return %1 : tensor<?x8xf32>
}
