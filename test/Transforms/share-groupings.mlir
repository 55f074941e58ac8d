// RUN: segops-opt %s --segops-decompose=share-groupings --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @wide
// CHECK: %[[GROUPED:.*]]:2 = segops_internal.group_by
// CHECK-NOT: segops_internal.group_by
// CHECK: segops_internal.keyed_reduce {{.*}} offsets(%[[GROUPED]]#0 :
// CHECK-NOT: segops_internal.group_by
// CHECK: segops_internal.keyed_reduce {{.*}} offsets(%[[GROUPED]]#0 :
func.func @wide(%x: tensor<?x64xf32>, %ids: tensor<?xi32>, %n: index) -> (tensor<?x64xf32>, tensor<?x64xf32>) {
  %0 = segops.unsorted_segment_sum %x, %ids, %n : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  %1 = segops.unsorted_segment_var %x, %ids, %n : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  return %0, %1 : tensor<?x64xf32>, tensor<?x64xf32>
}

// A narrow row is cheaper to combine where it lies.
// CHECK-LABEL: @narrow
// CHECK-NOT: segops_internal.group_by
// CHECK: return
func.func @narrow(%x: tensor<?x2xf32>, %ids: tensor<?xi32>, %n: index) -> (tensor<?x2xf32>, tensor<?x2xf32>) {
  %0 = segops.unsorted_segment_sum %x, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  %1 = segops.unsorted_segment_var %x, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  return %0, %1 : tensor<?x2xf32>, tensor<?x2xf32>
}
