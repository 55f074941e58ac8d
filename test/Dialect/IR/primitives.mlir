// RUN: segops-opt %s --split-input-file --verify-diagnostics | segops-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @round_trip
// CHECK: segops_internal.keyed_reduce umin items(%arg0) outs(%arg1 : tensor<?x2xi8>) fresh item {
// CHECK:   segops_internal.check %arg2, "bad {0}"(%[[I:.*]]) forward(%[[I]] : index)
// CHECK: } value {
// CHECK: } finish {
// CHECK: } -> tensor<?x2xi8>
func.func @round_trip(%n: index, %dest: tensor<?x2xi8>, %ok: i1) {
  %0 = segops_internal.keyed_reduce umin items(%n) outs(%dest : tensor<?x2xi8>) fresh item {
  ^bb0(%i: index):
    %key = segops_internal.check %ok, "bad {0}"(%i) forward(%i : index)
    segops_internal.yield %key : index
  } value {
  ^bb0(%j: index):
    %x = arith.index_cast %j : index to i32
    segops_internal.yield %x : i32
  } finish {
  ^bb0(%acc: i32, %count: index):
    %x = arith.trunci %acc : i32 to i8
    segops_internal.yield %x : i8
  } -> tensor<?x2xi8>
  return
}

// -----

func.func @wrong_value(%n: index, %dest: memref<?x2xf32>) {
  // expected-error @+1 {{expected the `value` region to have type '(index, index) -> f32', but found '(index) -> index'}}
  segops_internal.keyed_reduce add items(%n) outs(%dest : memref<?x2xf32>) item {
  ^bb0(%i: index):
    segops_internal.yield %i, %i : index, index
  } value {
  ^bb0(%j: index):
    segops_internal.yield %j : index
  }
  return
}

// -----

func.func @finish_in_place(%n: index, %dest: memref<?x2xindex>) {
  // expected-error @+1 {{expected `fresh` with a `finish` region}}
  segops_internal.keyed_reduce add items(%n) outs(%dest : memref<?x2xindex>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } value {
  ^bb0(%j: index):
    segops_internal.yield %j : index
  } finish {
  ^bb0(%acc: index, %count: index):
    segops_internal.yield %acc : index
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
