// RUN: %bufferize --segops-select-strategies=strategy=sorted --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: segops-run %s --strategy=sorted --trace --input='[[1,2],[3,4],[5,6],[7,8]]' --input='[0,-1,2,2]' --input=3 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT-DAG: remark: sorted:
// RESULT-DAG{LITERAL}: [[1.0, 2.0], [0.0, 0.0], [12.0, 14.0]]

// CHECK-LABEL: func.func private @segops.sorted(
// It says whether the keys were sorted, and may have to try twice.
// CHECK-SAME: -> i1
// CHECK: scf.while
// Samples give each bucket's range of the items.
// CHECK:   scf.forall
// CHECK:     arith.minui
// CHECK:   segops_internal.trace "sorted:
// The buckets read the data where it lies.
// CHECK:   scf.forall
// CHECK:     memref.load %arg3
// CHECK:     arith.addf
// CHECK:   scf.forall
// CHECK:     arith.addf %{{.*}} : f64
func.func @main(%data: tensor<?x2xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x2xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
