// RUN: segops-opt %s --segops-primitives-to-gpu --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// An update in place checks every item first. Static sizes rule out shared memory.
// CHECK-LABEL: func @in_place
// CHECK: function(@check)
// CHECK: segops_internal.attempt
// CHECK: segops_internal.check
// CHECK-NOT: function(@reduce_shared)
// CHECK: function(@reduce_global)
// CHECK-NOT: segops_internal.check
// CHECK: segops_internal.atomic_load
// CHECK: segops_internal.atomic maxu
// CHECK: segops_internal.atomic mins
func.func @in_place(%n: index, %keys: memref<?xindex>, %dest: memref<100000x1xf32>, %x: f32) {
  segops_internal.keyed_reduce min items(%n) outs(%dest : memref<100000x1xf32>) item {
  ^bb0(%i: index):
    %key = memref.load %keys[%i] : memref<?xindex>
    %ok = arith.cmpi ult, %key, %n : index
    %safe = segops_internal.check %ok, "bad"() forward(%key : index)
    segops_internal.yield %safe : index
  } value {
  ^bb0(%j: index):
    segops_internal.yield %x : f32
  }
  return
}

// -----

func.func @on_tensors(%n: index, %dest: tensor<?xindex>) -> tensor<?xindex> {
  // expected-error@+1 {{must be bufferized for the GPU lowering}}
  %0 = segops_internal.scan items(%n) outs(%dest : tensor<?xindex>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } -> tensor<?xindex>
  return %0 : tensor<?xindex>
}
