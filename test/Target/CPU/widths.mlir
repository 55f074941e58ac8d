// RUN: segops-opt %s --segops-prepare --one-shot-bufferize='bufferize-function-boundaries \
// RUN:   function-boundary-type-conversion=identity-layout-map' --canonicalize -o %t
// RUN: segops-opt %t --segops-defer-widths | FileCheck %s --check-prefixes=CHECK,DEFER
// RUN: segops-opt %t --segops-fix-width=width=6 | FileCheck %s --check-prefixes=CHECK,FIX
// RUN: segops-opt %t --segops-specialize-widths | FileCheck %s --check-prefixes=CHECK,EACH

// CHECK-LABEL: @sum
// DEFER: scf.if
// DEFER-NEXT: call @[[KERNEL:[^(]*]](
// DEFER-NEXT: } else {
// DEFER-NEXT: segops_internal.keyed_reduce
// DEFER: func.func private @[[KERNEL]]({{.*}}, index) attributes {segops.deferred = {{.*}} segops.per_width}
// FIX: segops_internal.keyed_reduce {{.*}} ins(%{{.*}} : memref<?x6xf32>) {{.*}} outs(%{{.*}} : memref<?x6xf32>)
// EACH: segops_internal.keyed_reduce {{.*}} outs(%{{.*}} : memref<?x1xf32>)
// EACH: segops_internal.keyed_reduce {{.*}} outs(%{{.*}} : memref<?x2xf32>)
// EACH: segops_internal.keyed_reduce {{.*}} outs(%{{.*}} : memref<?x3xf32>)
// EACH: segops_internal.keyed_reduce {{.*}} outs(%{{.*}} : memref<?x4xf32>)
// EACH: segops_internal.keyed_reduce {{.*}} outs(%{{.*}} : memref<?x?xf32>)
// EACH-NOT: segops_internal.keyed_reduce
func.func @sum(%data: tensor<?x?xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x?xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x?xf32>, tensor<?xi32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
