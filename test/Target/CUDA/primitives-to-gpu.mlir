// RUN: segops-opt %s --segops-primitives-to-gpu --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// An update in place checks every item first. The device says whether the table fits in shared memory.
// CHECK-LABEL: func @in_place
// CHECK: function(@check)
// CHECK: segops_internal.attempt
// CHECK: segops_internal.check
// CHECK: segops_internal.max_shared_bytes
// CHECK: function(@reduce_shared)
// CHECK: function(@reduce_global)
// CHECK-NOT: segops_internal.check
// CHECK: segops_internal.atomic_load
// CHECK: segops_internal.atomic maxu
// CHECK: segops_internal.atomic mins
func.func @in_place(%n: index, %keys: memref<?xindex>, %dest: memref<100000x1xf32>, %x: f32) {
  %infinity = arith.constant 0x7F800000 : f32
  segops_internal.keyed_reduce items(%n) ins() per_column(%infinity : f32) outs(%dest : memref<100000x1xf32>) exact item {
  ^bb0(%i: index):
    %key = memref.load %keys[%i] : memref<?xindex>
    %ok = arith.cmpi ult, %key, %n : index
    %safe = segops_internal.check %ok, "bad"() forward(%key : index)
    segops_internal.yield %safe : index
  } value {
  ^bb0(%j: index, %i: index):
    segops_internal.yield %x : f32
  } combine {
  ^bb0(%earlier: f32, %later: f32):
    %is_less = arith.cmpf olt, %later, %earlier : f32
    %least = arith.select %is_less, %later, %earlier : f32
    segops_internal.yield %least : f32
  }
  return
}

// Over offsets, each row is combined in order and written once.
// CHECK-LABEL: func @grouped
// CHECK-NOT: segops_internal.atomic
// CHECK: function(@reduce_ordered)
// CHECK-NOT: segops_internal.atomic
// CHECK: segops_internal.arrive
// CHECK-NOT: {{segops_internal.atomic|gpu.launch}}
// CHECK: return
func.func @grouped(%n: index, %offsets: memref<?xindex>, %dest: memref<?x1xf32>, %x: f32) {
  %zero = arith.constant 0.0 : f32
  segops_internal.keyed_reduce items(%n) ins() offsets(%offsets : memref<?xindex>) per_column(%zero : f32) outs(%dest : memref<?x1xf32>) fresh keyless item {
  ^bb0(%i: index):
    segops_internal.yield
  } value {
  ^bb0(%j: index, %i: index):
    segops_internal.yield %x : f32
  } combine {
  ^bb0(%earlier: f32, %later: f32):
    %sum = arith.addf %earlier, %later : f32
    segops_internal.yield %sum : f32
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
