// RUN: %bufferize --segops-select-strategies=strategy=crowded-keys --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: segops-run %s --strategy=crowded-keys --trace --input='[1,2,4,8,16,32]' --input='[0,-1,2,2,2,0]' --input=3 2>&1 | FileCheck %s --check-prefix=RESULT
// RESULT-DAG: remark: crowded keys:
// RESULT-DAG{LITERAL}: [33.0, 0.0, 28.0]

// CHECK-LABEL: func.func private @"segops.crowded-keys"(
// CHECK: scf.forall
// CHECK:   %[[LANES:.*]] = memref.alloc(%{{.*}}) : memref<?x1xf64>
// One branch checks a block of every lane, and none asks whether it is dropped.
// CHECK:   scf.if
// CHECK-NOT: scf.if
// CHECK:     memref.store %{{.*}}, %[[LANES]]
// CHECK-NOT: scf.if
// CHECK:     memref.store %{{.*}}, %[[LANES]]
// CHECK-NOT: scf.if
// CHECK:     memref.store %{{.*}}, %[[LANES]]
// CHECK-NOT: scf.if
// CHECK:     memref.store %{{.*}}, %[[LANES]]
// CHECK-NEXT: } {loop_annotation
// CHECK-NEXT: } else {
// CHECK:     segops_internal.check
// CHECK:   memref.dealloc %[[LANES]]
func.func @main(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
