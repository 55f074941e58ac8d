// RUN: segops-opt %s --split-input-file --verify-diagnostics | segops-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @round_trip
// CHECK: segops_internal.keyed_reduce items(%arg0) per_column(%arg3 : i32) per_row(%arg0 : index) outs(%arg1 : tensor<?x2xi8>) fresh exact item {
// CHECK:   segops_internal.check %arg2, "bad {0}"(%[[I:.*]]) forward(%[[I]] : index)
// CHECK: } value {
// CHECK: } combine {
// CHECK: } finish {
// CHECK: } -> tensor<?x2xi8>
func.func @round_trip(%n: index, %dest: tensor<?x2xi8>, %ok: i1, %initial: i32) {
  %0 = segops_internal.keyed_reduce items(%n) per_column(%initial : i32) per_row(%n : index) outs(%dest : tensor<?x2xi8>) fresh exact item {
  ^bb0(%i: index):
    %key = segops_internal.check %ok, "bad {0}"(%i) forward(%i : index)
    segops_internal.yield %key : index
  } value {
  ^bb0(%j: index):
    %x = arith.index_cast %j : index to i32
    segops_internal.yield %x, %n : i32, index
  } combine {
  ^bb0(%x: i32, %m: index, %y: i32, %k: index):
    segops_internal.yield %y, %k : i32, index
  } finish {
  ^bb0(%x: i32, %m: index, %key: index, %j: index):
    %narrow = arith.trunci %x : i32 to i8
    segops_internal.yield %narrow : i8
  } -> tensor<?x2xi8>
  return
}

// -----

func.func @wrong_value(%n: index, %dest: memref<?x2xf32>, %zero: f32) {
  // expected-error @+1 {{expected the `value` region to have type '(index, index) -> f32', but found '(index) -> index'}}
  segops_internal.keyed_reduce items(%n) per_column(%zero : f32) outs(%dest : memref<?x2xf32>) item {
  ^bb0(%i: index):
    segops_internal.yield %i, %i : index, index
  } value {
  ^bb0(%j: index):
    segops_internal.yield %j : index
  } combine {
  ^bb0(%earlier: f32, %later: f32):
    %sum = arith.addf %earlier, %later : f32
    segops_internal.yield %sum : f32
  }
  return
}

// -----

func.func @row_that_follows_the_column(%n: index, %dest: memref<?x2xindex>) {
  // expected-error @+1 {{expected accumulator #0, which is per row, to be the same for every column}}
  segops_internal.keyed_reduce items(%n) per_row(%n : index) outs(%dest : memref<?x2xindex>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } value {
  ^bb0(%j: index):
    segops_internal.yield %j : index
  } combine {
  ^bb0(%earlier: index, %later: index):
    %sum = arith.addi %earlier, %later : index
    segops_internal.yield %sum : index
  }
  return
}

// -----

func.func @no_finish(%n: index, %dest: memref<?x2xf32>) {
  // expected-error @+1 {{expected a `finish` region, since the state is not one element of the destination}}
  segops_internal.keyed_reduce items(%n) per_column(%n : index) outs(%dest : memref<?x2xf32>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } value {
  ^bb0(%j: index):
    segops_internal.yield %j : index
  } combine {
  ^bb0(%earlier: index, %later: index):
    %sum = arith.addi %earlier, %later : index
    segops_internal.yield %sum : index
  }
  return
}

// -----

func.func @no_keys_at_all(%n: index, %dest: memref<?x2xindex>) {
  // expected-error @+1 {{expected `offsets` with `keyless` or an `order`}}
  segops_internal.keyed_reduce items(%n) per_column(%n : index) outs(%dest : memref<?x2xindex>) fresh keyless item {
  ^bb0(%i: index):
    segops_internal.yield
  } value {
  ^bb0(%j: index):
    segops_internal.yield %j : index
  } combine {
  ^bb0(%earlier: index, %later: index):
    %sum = arith.addi %earlier, %later : index
    segops_internal.yield %sum : index
  }
  return
}

// -----

func.func @too_few_values(%n: index, %offsets: memref<?xindex>, %dest: memref<?x1xindex>) {
  // expected-error @+1 {{expected one or more destinations with a `value` region each, but found 2 and 1}}
  segops_internal.group_by items(%n) offsets(%offsets : memref<?xindex>) outs(%dest, %dest : memref<?x1xindex>, memref<?x1xindex>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } value {
  ^bb0(%j: index):
    segops_internal.yield %j : index
  }
  return
}

// -----

func.func @no_length(%n: index, %dest: memref<?xindex>) {
  // expected-error @+1 {{expected the `item` region to have type '(index) -> index', but found '(index) -> ()'}}
  segops_internal.scan items(%n) outs(%dest : memref<?xindex>) item {
  ^bb0(%i: index):
    segops_internal.yield
  }
  return
}
