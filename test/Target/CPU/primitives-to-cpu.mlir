// RUN: segops-opt %s --segops-primitives-to-cpu --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// The values are compared in test/Random; this is the outline of the kernels.

// CHECK-LABEL: @any_size
// The survey, then the two passes of the sort around its scan.
// CHECK: scf.forall
// CHECK:   arith.minui
// CHECK-COUNT-4: scf.forall
// CHECK: segops_internal.trace "small:
// CHECK: segops_internal.trace "few keys:
// CHECK: segops_internal.trace "wide rows:
// CHECK: segops_internal.trace "sorted:
// The tasks, then the merges.
// CHECK: scf.forall
// CHECK:   memref.prefetch %arg1
// CHECK:   arith.addf
// CHECK: } {segops.disjoint_buffers}
// CHECK: scf.forall
// CHECK:   arith.addf
// CHECK: memref.dealloc
func.func @any_size(%keys: memref<?xindex>, %data: memref<?x64xf32>, %dest: memref<?x64xf32>, %n: index) {
  segops_internal.keyed_reduce add items(%n) outs(%dest : memref<?x64xf32>) fresh item {
  ^bb0(%i: index):
    %key = memref.load %keys[%i] : memref<?xindex>
    segops_internal.yield %key, %i : index, index
  } value {
  ^bb0(%j: index, %i: index):
    %x = memref.load %data[%i, %j] : memref<?x64xf32>
    segops_internal.yield %x : f32
  }
  return
}

// Static shapes leave only the strategy that they allow.
// CHECK-LABEL: @small
// CHECK-NOT: {{scf.while|arith.minui|segops_internal.num_threads}}
// CHECK: segops_internal.trace "small:
// CHECK-NOT: {{scf.while|segops_internal.trace}}
// CHECK: return
func.func @small(%keys: memref<9xindex>, %dest: memref<4x2xf32>, %x: f32) {
  %n = arith.constant 9 : index
  segops_internal.keyed_reduce add items(%n) outs(%dest : memref<4x2xf32>) fresh item {
  ^bb0(%i: index):
    %key = memref.load %keys[%i] : memref<9xindex>
    segops_internal.yield %key : index
  } value {
  ^bb0(%j: index):
    segops_internal.yield %x : f32
  }
  return
}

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
