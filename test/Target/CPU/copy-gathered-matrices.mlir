// RUN: %bufferize --segops-copy-gathered-matrices --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @tiles
// CHECK: %[[TILE:.*]] = memref.alloc(%{{.*}}) : memref<?x32xf32>
// CHECK: scf.for %{{.*}} = %c0 to %c64 step %c32
// CHECK:   call @"segops.copy-matrix{{.*}}%[[TILE]]
// CHECK:   segops_internal.keyed_reduce
// CHECK:     memref.load %[[TILE]]
// CHECK: } else {
// CHECK:   %[[COPY:.*]] = memref.alloc(%{{.*}}) : memref<?x64xf32>
// CHECK:   %[[SOURCE:.*]] = arith.select %{{.*}}, %[[COPY]], %arg0
// CHECK:   segops_internal.keyed_reduce
// CHECK:     memref.load %[[SOURCE]]
func.func @tiles(%table: tensor<?x64xf32>, %at: tensor<?xi32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x64xf32> {
  %0 = segops.gather %table[%at] : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  %1 = segops.unsorted_segment_sum %0, %ids, %n : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  return %1 : tensor<?x64xf32>
}

// No copy could make these rows start on cache lines.
// CHECK-LABEL: func.func @odd_rows
// CHECK-NOT: call
// CHECK: segops_internal.keyed_reduce
// CHECK:   memref.load %arg0
func.func @odd_rows(%table: tensor<?x19xf32>, %at: tensor<?xi32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x19xf32> {
  %0 = segops.gather %table[%at] : tensor<?x19xf32>, tensor<?xi32> -> tensor<?x19xf32>
  %1 = segops.unsorted_segment_sum %0, %ids, %n : tensor<?x19xf32>, tensor<?xi32> -> tensor<?x19xf32>
  return %1 : tensor<?x19xf32>
}
