// RUN: %bufferize --segops-copy-gathered-matrices --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @whole_lines
// CHECK: %[[COPY:.*]] = memref.alloc(%{{.*}}) : memref<?x64xf32>
// CHECK: scf.if %[[PAYS:.*]] {
// CHECK:   call @"segops.copy-matrix{{.*}}%[[COPY]]
// CHECK: %[[SOURCE:.*]] = arith.select %[[PAYS]], %[[COPY]], %arg0
// CHECK: segops_internal.keyed_reduce
// CHECK:   memref.load %[[SOURCE]]
// CHECK: memref.dealloc %[[COPY]]
func.func @whole_lines(%table: tensor<?x64xf32>, %at: tensor<?xi32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x64xf32> {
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
