// RUN: segops-opt %s --segops-define-entry-points --segops-publish-slices --canonicalize | FileCheck %s

// One loop publishes the values of every slice.
// CHECK-LABEL: @values
// CHECK: segops_internal.group_by
// CHECK-NOT: segops_internal.publish
// CHECK: scf.for %{{.*}} = %c0 to %c4
// CHECK:   %[[SLICE:.*]] = tensor.extract_slice
// CHECK:   segops_internal.publish %[[SLICE]]
// CHECK-NOT: segops_internal.publish
func.func @values(%dim: index, %indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>)
    -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %0:12 = segops.sparse_split %dim, %indices, %values, %shape into 4
      : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
  return %0#4, %0#5, %0#6, %0#7 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}
