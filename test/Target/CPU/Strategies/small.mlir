// RUN: %bufferize --segops-select-strategies=strategy=small --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: segops-run %s --strategy=small --trace --input='[[1,2],[3,4],[5,6],[7,8]]' --input='[0,-1,2,2]' --input=3 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT-DAG: remark: small:
// RESULT-DAG{LITERAL}: [[1.0, 2.0], [0.0, 0.0], [12.0, 14.0]]

// CHECK-LABEL: func.func private @segops.small(
// One table, with a counter beside each row, and no tasks.
// CHECK-NOT: scf.forall
// CHECK: %[[TABLE:.*]] = memref.alloc(%{{.*}}) : memref<?x3xf32>
// CHECK-NOT: scf.forall
// CHECK: arith.addf
// CHECK: segops_internal.check
// CHECK: memref.dealloc %[[TABLE]]
func.func @main(%data: tensor<?x2xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x2xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
