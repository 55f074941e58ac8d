// RUN: segops-opt %s --split-input-file --verify-diagnostics | segops-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @round_trip
// CHECK: segops_internal.keyed_reduce items(%arg0) ins() per_column(%arg3 : i32) per_row(%arg0 : index) outs(%arg1 : tensor<?x2xi8>) fresh exact item {
// CHECK:   segops_internal.check %arg2, "bad {0}"(%[[I:.*]]) forward(%[[I]] : index)
// CHECK: } value {
// CHECK: } combine {
// CHECK: } finish {
// CHECK: } -> tensor<?x2xi8>
func.func @round_trip(%n: index, %dest: tensor<?x2xi8>, %ok: i1, %initial: i32) {
  %0 = segops_internal.keyed_reduce items(%n) ins() per_column(%initial : i32) per_row(%n : index) outs(%dest : tensor<?x2xi8>) fresh exact item {
  ^bb0(%i: index):
    %key = segops_internal.check %ok, "bad {0}"(%i) forward(%i : index)
    segops_internal.yield %key : index
  } value {
  ^bb0(%j: index, %i: index):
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
  // expected-error @+1 {{expected the `value` region to have type '(index, index) -> f32', but found '(index, index) -> index'}}
  segops_internal.keyed_reduce items(%n) ins() per_column(%zero : f32) outs(%dest : memref<?x2xf32>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } value {
  ^bb0(%j: index, %i: index):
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
  segops_internal.keyed_reduce items(%n) ins() per_row(%n : index) outs(%dest : memref<?x2xindex>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } value {
  ^bb0(%j: index, %i: index):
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
  segops_internal.keyed_reduce items(%n) ins() per_column(%n : index) outs(%dest : memref<?x2xf32>) item {
  ^bb0(%i: index):
    segops_internal.yield %i : index
  } value {
  ^bb0(%j: index, %i: index):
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
  segops_internal.keyed_reduce items(%n) ins() per_column(%n : index) outs(%dest : memref<?x2xindex>) fresh keyless item {
  ^bb0(%i: index):
    segops_internal.yield
  } value {
  ^bb0(%j: index, %i: index):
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

// -----

// CHECK-LABEL: @accesses
// CHECK: map_items items(%arg0) row(%arg0, %arg0) in_order(%arg2 : memref<?xindex>)
// CHECK-SAME: ins(%arg1[scalar 1, row 0 through 1] : memref<?x?xf32>, %arg1[item, row 0] : memref<?x?xf32>, %arg1[zero, row 1] : memref<?x?xf32>)
// CHECK-SAME: outs(%arg1 : memref<?x?xf32>) sum item
func.func @accesses(%n: index, %x: memref<?x?xf32>, %at: memref<?xindex>) {
  segops_internal.map_items items(%n) row(%n, %n) in_order(%at : memref<?xindex>)
      ins(%x[scalar 1, row 0 through 1] : memref<?x?xf32>, %x[item, row 0] : memref<?x?xf32>, %x[zero, row 1] : memref<?x?xf32>)
      outs(%x : memref<?x?xf32>) sum item {
  ^bb0(%i: index):
    %row = memref.load %at[%i] : memref<?xindex>
    segops_internal.yield %row : index
  } value {
  ^bb0(%head: index, %j: index, %i: index, %row: index, %a: f32, %b: f32, %c: f32):
    segops_internal.yield %a : f32
  }
  return
}

// -----

func.func @no_such_scalar(%n: index, %x: memref<?x?xf32>) {
  // expected-error @+1 {{expected input #0 to have, for each dimension, an index among the scalars or dimensions of the row}}
  segops_internal.map_items items(%n) ins(%x[scalar 1, row 0] : memref<?x?xf32>) outs(%x : memref<?x?xf32>) item {
  ^bb0(%i: index):
    segops_internal.yield
  } value {
  ^bb0(%j: index, %i: index, %element: f32):
    segops_internal.yield %element : f32
  }
  return
}

// -----

func.func @no_such_dimension(%n: index, %x: memref<?x?xf32>) {
  // expected-error @+1 {{expected input #0 to have}}
  segops_internal.map_items items(%n) ins(%x[item, row 1] : memref<?x?xf32>) outs(%x : memref<?x?xf32>) item {
  ^bb0(%i: index):
    segops_internal.yield
  } value {
  ^bb0(%j: index, %i: index, %element: f32):
    segops_internal.yield %element : f32
  }
  return
}

// -----

func.func @too_few_arguments(%n: index, %x: memref<?x?xf32>) {
  // expected-error @+1 {{expected the `value` region to take ('index', 'index', 'f32')}}
  segops_internal.map_items items(%n) ins(%x[item, row 0] : memref<?x?xf32>) outs(%x : memref<?x?xf32>) item {
  ^bb0(%i: index):
    segops_internal.yield
  } value {
  ^bb0(%j: index, %element: f32):
    segops_internal.yield %element : f32
  }
  return
}

// -----

func.func @sum_of_nothing(%n: index, %x: memref<?x?xf32>) {
  // expected-error @+1 {{expected a `row` of integers or floats with `sum`}}
  segops_internal.map_items items(%n) ins(%x[item, row 0] : memref<?x?xf32>) outs(%x : memref<?x?xf32>) sum item {
  ^bb0(%i: index):
    segops_internal.yield
  } value {
  ^bb0(%j: index, %i: index, %element: f32):
    segops_internal.yield %element : f32
  }
  return
}
