// RUN: %bufferize --segops-select-strategies=strategy=wide-rows --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: segops-run %s --strategy=wide-rows --trace --input='[[1,2],[3,4],[5,6],[7,8]]' --input='[0,-1,2,2]' --input=3 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT-DAG: remark: wide rows:
// RESULT-DAG{LITERAL}: [[1.0, 2.0], [0.0, 0.0], [12.0, 14.0]]

// CHECK-LABEL: func.func private @"segops.wide-rows"(
// The sort leaves the data alone.
// CHECK-NOT: memref.load %arg3
// CHECK: segops_internal.trace "wide rows:
// Each run is summed on the stack, while later rows are fetched.
// CHECK: scf.forall
// CHECK:   %[[ROW:.*]] = memref.alloca() {{.*}} : memref<1x2xf32>
// CHECK:   scf.for
// CHECK:     memref.prefetch %arg3
// CHECK:     %[[SUM:.*]] = arith.addf
// CHECK:     memref.store %[[SUM]], %[[ROW]]
func.func @main(%data: tensor<?x2xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x2xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
