// RUN: segops-opt %s --segops-primitives-to-gpu --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// An update in place checks every item first. Static sizes rule out shared memory.
// CHECK-LABEL: func @in_place
// CHECK: function(@check)
// CHECK: segops.attempt
// CHECK: segops.check
// CHECK-NOT: function(@reduce_shared)
// CHECK: function(@reduce_global)
// CHECK-NOT: segops.check
// CHECK: segops.peek
// CHECK: segops.atomic maxu
// CHECK: segops.atomic mins
func.func @in_place(%n: index, %keys: memref<?xindex>, %dest: memref<100000x1xf32>, %x: f32) {
  segops.keyed_reduce min items(%n) outs(%dest : memref<100000x1xf32>) item {
  ^bb0(%i: index):
    %key = memref.load %keys[%i] : memref<?xindex>
    %ok = arith.cmpi ult, %key, %n : index
    %safe = segops.check %ok, "bad"() forward(%key : index)
    segops.yield %safe : index
  } value {
  ^bb0(%j: index):
    segops.yield %x : f32
  }
  return
}

// -----

func.func @on_tensors(%n: index, %dest: tensor<?xindex>) -> tensor<?xindex> {
  // expected-error@+1 {{must be bufferized for the GPU lowering}}
  %0 = segops.scan items(%n) outs(%dest : tensor<?xindex>) item {
  ^bb0(%i: index):
    segops.yield %i : index
  } -> tensor<?xindex>
  return %0 : tensor<?xindex>
}
