// RUN: segops-opt %s --segops-outline-tasks --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func private @fill.task(%arg0: index, %arg1: memref<8xindex>, %arg2: index) attributes {segops.disjoint_buffers}
// CHECK-DAG: arith.constant 1 : index
// CHECK-DAG: %[[VIEW:.*]] = memref.subview %arg1
// CHECK: memref.store %{{.*}}, %[[VIEW]][%arg0]
// CHECK-LABEL: func.func @fill
// CHECK: segops_internal.launch @fill.task tasks(%arg1) (%arg0, %arg1 : memref<8xindex>, index)
func.func @fill(%all: memref<8xindex>, %n: index) {
  %c1 = arith.constant 1 : index
  %view = memref.subview %all[0] [4] [1] : memref<8xindex> to memref<4xindex, strided<[1]>>
  scf.forall (%task) in (%n) {
    scf.for %i = %c1 to %n step %c1 {
      memref.store %i, %view[%task] : memref<4xindex, strided<[1]>>
    }
  } {segops.disjoint_buffers}
  return
}

// -----

func.func @grid() {
  // expected-error @+1 {{expected one dimension}}
  scf.forall (%i, %j) in (2, 2) {
  }
  return
}
