// RUN: %bufferize --segops-select-strategies=strategy=few-keys --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: segops-run %s --strategy=few-keys --trace --input='[[1,2],[3,4],[5,6],[7,8]]' --input='[0,-1,2,2]' --input=3 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT-DAG: remark: few keys:
// RESULT-DAG{LITERAL}: [[1.0, 2.0], [0.0, 0.0], [12.0, 14.0]]

// CHECK-LABEL: func.func private @"segops.few-keys"(
// CHECK: %[[TABLES:.*]] = memref.alloc(%{{.*}}) : memref<?x3xf32>
// Each piece of the items goes into its own table.
// CHECK: scf.forall
// CHECK:   %[[SUM:.*]] = arith.addf %{{.*}} : f32
// CHECK:   memref.store %[[SUM]], %[[TABLES]]
// CHECK:   segops_internal.check
// The tables are merged in f64.
// CHECK: scf.forall
// CHECK:   memref.load %[[TABLES]]
// CHECK:   arith.addf %{{.*}} : f64
// CHECK-NOT: scf.forall
// CHECK: memref.dealloc %[[TABLES]]
func.func @main(%data: tensor<?x2xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x2xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
