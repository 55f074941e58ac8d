// RUN: %bufferize --segops-share-kernels | FileCheck %s

// CHECK-LABEL: func.func @layers
// CHECK: call @[[SUM:[^(]*]](
// CHECK: call @[[SUM]](
// CHECK-NOT: call @[[SUM]](
// CHECK: call @[[MAX:[^(]*]](
// CHECK: func.func private @[[SUM]]({{.*}} attributes {segops.kernel}
// CHECK:   arith.addf
// CHECK: func.func private @[[MAX]]({{.*}} attributes {segops.kernel}
// CHECK-NOT: func.func
func.func @layers(%x: tensor<?x8xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x8xf32> {
  %0 = segops.unsorted_segment_sum %x, %ids, %n : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  %1 = segops.unsorted_segment_sum %0, %ids, %n : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  %2 = segops.unsorted_segment_max %1, %ids, %n : tensor<?x8xf32>, tensor<?xi32> -> tensor<?x8xf32>
  return %2 : tensor<?x8xf32>
}
