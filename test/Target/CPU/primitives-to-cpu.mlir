// RUN: segops-opt %s --segops-primitives-to-cpu --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// Each strategy of keyed_reduce has a test in Strategies/.

// CHECK-LABEL: @spans
// CHECK: scf.forall
// CHECK:   vector.load %arg0{{.*}} vector<16xi8>
// CHECK:   vector.store %{{.*}}, %arg2{{.*}} vector<16xi8>
// CHECK:   vector.store %{{.*}}, %arg2{{.*}} vector<2xi8>
func.func @spans(%source: memref<?xi8>, %starts: memref<?xindex>, %dest: memref<?xi8>, %n: index) {
  segops_internal.copy_spans items(%n) from(%source : memref<?xi8>) at(%starts : memref<?xindex>) outs(%dest : memref<?xi8>) item {
  ^bb0(%i: index):
    segops_internal.yield %i, %i : index, index
  } {separator = ", "}
  return
}

// -----

func.func @on_tensors(%dest: tensor<?xindex>, %n: index) {
  // expected-error @+1 {{must be bufferized for the CPU lowering}}
  %0 = segops_internal.scan items(%n) outs(%dest : tensor<?xindex>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } -> tensor<?xindex>
  return
}
