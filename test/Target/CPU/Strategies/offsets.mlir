// RUN: %bufferize --segops-select-strategies --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: segops-run %s --trace --input='[[1,2],[5,6],[7,8]]' --input='[0,1,1,3]' 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT-DAG: remark: offsets:
// RESULT-DAG{LITERAL}: [[1.0, 2.0], [0.0, 0.0], [12.0, 14.0]]

// CHECK-LABEL: func.func private @segops.offsets(
// A grouping forces this strategy. Its tasks neither sort nor check.
// CHECK-NOT: {{scf.forall|segops_internal.check}}
// CHECK: segops_internal.trace "offsets:
// CHECK: scf.forall
// CHECK-NOT: {{scf.forall|segops_internal.check}}
// CHECK:   arith.addf %{{.*}} : f32
// One thread merges the segments that span tasks.
// CHECK-NOT: {{scf.forall|segops_internal.check}}
// CHECK: return
func.func @main(%data: tensor<?x2xf32>, %offsets: tensor<?xi32>) -> tensor<?x2xf32> {
  %0 = segops.grouped_reduce sum %data, %offsets : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
