// RUN: %bufferize --segops-copy-gathered-matrices --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @whole_lines
// CHECK: %[[COPY:.*]] = memref.alloc(%{{.*}}) : memref<?x64xf32>
// CHECK: scf.if %[[PAYS:.*]] {
// CHECK:   call @"segops.copy-matrix{{.*}}%[[COPY]]
// CHECK: %[[SOURCE:.*]] = arith.select %[[PAYS]], %[[COPY]], %arg0
// CHECK: segops_internal.keyed_reduce {{.*}} ins(%[[SOURCE]][scalar 1, row 0]
// CHECK: memref.dealloc %[[COPY]]
func.func @whole_lines(%table: tensor<?x64xf32>, %at: tensor<?xi32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x64xf32> {
  %0 = segops.gather %table[%at] : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  %1 = segops.unsorted_segment_sum %0, %ids, %n : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  return %1 : tensor<?x64xf32>
}

// No copy could make these rows start on cache lines.
// CHECK-LABEL: func.func @odd_rows
// CHECK-NOT: call
// CHECK: segops_internal.keyed_reduce {{.*}} ins(%arg0[
func.func @odd_rows(%table: tensor<?x19xf32>, %at: tensor<?xi32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x19xf32> {
  %0 = segops.gather %table[%at] : tensor<?x19xf32>, tensor<?xi32> -> tensor<?x19xf32>
  %1 = segops.unsorted_segment_sum %0, %ids, %n : tensor<?x19xf32>, tensor<?xi32> -> tensor<?x19xf32>
  return %1 : tensor<?x19xf32>
}

// CHECK-LABEL: func.func @two_tables
// CHECK-COUNT-2: call @"segops.copy-matrix
func.func @two_tables(%x: tensor<?x64xf32>, %y: tensor<?x64xf32>, %at: tensor<?xi32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x64xf32> {
  %0 = segops.gather %x[%at] : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  %1 = segops.gather %y[%ids] : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  %2 = linalg.mul ins(%0, %1 : tensor<?x64xf32>, tensor<?x64xf32>) outs(%0 : tensor<?x64xf32>) -> tensor<?x64xf32>
  %3 = segops.unsorted_segment_sum %2, %ids, %n : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  return %3 : tensor<?x64xf32>
}
