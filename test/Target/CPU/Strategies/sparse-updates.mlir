// RUN: %bufferize --segops-select-strategies=strategy=sparse-updates --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: segops-run %s --strategy=sparse-updates --trace --input='[0,0,0]' --input='[2,0,2]' --input='[1,2,3]' 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT-DAG: remark: sparse updates:
// RESULT-DAG{LITERAL}: [2.0, 0.0, 3.0]

// CHECK-LABEL: func.func private @"segops.sparse-updates"(
// Every index is checked, and all memory is allocated, before the first write.
// CHECK: segops_internal.check
// CHECK: segops_internal.trace "sparse updates:
// CHECK-NOT: {{memref.alloc\(|segops_internal.check}}
// CHECK: scf.forall
// CHECK-NOT: {{memref.alloc\(|segops_internal.check}}
// CHECK:   arith.muli %{{.*}}, %c2654435761
// CHECK-NOT: {{memref.alloc\(|segops_internal.check}}
// CHECK: return
func.func @main(%ref: tensor<?xf32>, %at: tensor<?xi32>, %updates: tensor<?xf32>) -> tensor<?xf32> {
  %0 = segops.scatter_update %ref[%at], %updates : tensor<?xf32>, tensor<?xi32>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
