// RUN: %bufferize --segops-select-strategies=strategy=many-keys --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: segops-run %s --strategy=many-keys --trace --input='[[1,2],[3,4],[5,6],[7,8]]' --input='[0,-1,2,2]' --input=3 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT-DAG: remark: many keys:
// RESULT-DAG{LITERAL}: [[1.0, 2.0], [0.0, 0.0], [12.0, 14.0]]

// CHECK-LABEL: func.func private @"segops.many-keys"(
// An entry is one record: two values and a row.
// CHECK: %[[VALUES:.*]] = memref.view %[[ENTRIES:[a-z_0-9]+]]{{.*}} to memref<?x3xf32>
// The sort checks and counts, scans, and moves the values.
// CHECK: scf.forall
// CHECK:   segops_internal.check
// CHECK-COUNT-3: scf.forall
// CHECK:   memref.store %{{.*}}, %[[VALUES]]
// CHECK: segops_internal.trace "many keys:
// CHECK: scf.forall
// CHECK-NOT: memref.load %arg2
// CHECK:   memref.load %[[VALUES]]
// CHECK:   arith.addf
// CHECK: memref.dealloc %[[ENTRIES]]
func.func @main(%data: tensor<?x2xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x2xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
