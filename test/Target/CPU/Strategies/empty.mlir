// RUN: %bufferize --segops-select-strategies --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: not segops-run %s --input='[[1,2],[3,4]]' --input='[-1,0]' --input=0 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT: error: segment id 0 is not below num_segments, 0

// CHECK-LABEL: func.func private @segops.empty(
// A result with no elements forces this strategy. It only checks the ids.
// CHECK-NOT: {{memref.alloc|memref.store}}
// CHECK: segops_internal.check
// CHECK-NOT: {{memref.alloc|memref.store}}
// CHECK: return
func.func @main(%data: tensor<?x2xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x2xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
