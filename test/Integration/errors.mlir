// Each fault gives status 1, the op's location and the offending value.

// RUN: %run --function=sqrt_n --input='[[1],[2],[3]]' --input='[0,7,9]' --input=2 | FileCheck %s --check-prefixes=ID,EXIT
// RUN: %run --function=sqrt_n --input='[[],[]]' --input='[0,7]' --input=2 | FileCheck %s --check-prefixes=ID,EXIT
// RUN: %run --function=sqrt_n --input='[[1]]' --input='[0]' --input=-3 | FileCheck %s --check-prefixes=NEGATIVE,EXIT
// RUN: %run --function=sqrt_n --input='[[1]]' --input='[0,0]' --input=1 | FileCheck %s --check-prefixes=SHAPE,EXIT
// RUN: %run --function=sqrt_n --input='[[1,2,3,4]]' --input='[0]' --input=4611686018427387904 | FileCheck %s --check-prefixes=COUNT,EXIT
// RUN: %run --function=sqrt_n --input='[[1]]' --input='[0]' --input=2305843009213693952 | FileCheck %s --check-prefixes=BYTES,EXIT
// RUN: %run --function=sqrt_n --input='[[1]]' --input='[0]' --input=1125899906842624 | FileCheck %s --check-prefixes=MEMORY,EXIT
func.func @sqrt_n(%data: tensor<?x?xf32>, %ids: tensor<?xi64>, %n: index) -> tensor<?x?xf32> {
  // ID: errors.mlir:[[#@LINE+6]]:8: error: segment id 7 is not below num_segments, 2
  // NEGATIVE: errors.mlir:[[#@LINE+5]]:8: error: num_segments -3 is negative
  // SHAPE: errors.mlir:[[#@LINE+4]]:8: error: dimension 0 of data is 1, but that of segment_ids is 2
  // COUNT: errors.mlir:[[#@LINE+3]]:8: error: a result of 4611686018427387904 rows of 4 elements is too large
  // BYTES: errors.mlir:[[#@LINE+2]]:8: error: cannot allocate a buffer of shape [2305843009213693952, 1]: its size in bytes overflows
  // MEMORY: errors.mlir:[[#@LINE+1]]:8: error: cannot allocate a buffer of shape [1125899906842624, 1]: out of memory
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x?xf32>, tensor<?xi64> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// The op is checked even though its result is unused.
// RUN: %run --function=unused --input='[1]' --input='[18446744073709551615]' --input=2 | FileCheck %s --check-prefixes=UNSIGNED,EXIT
// RUN: %run --function=unused --input='[1]' --input='[0]' --input=3 | FileCheck %s --check-prefixes=DECLARED,EXIT
func.func @unused(%data: tensor<?xf32>, %ids: tensor<?xui64>, %n: index) {
  // UNSIGNED: errors.mlir:[[#@LINE+2]]:8: error: segment id 18446744073709551615 is not below num_segments, 2
  // DECLARED: errors.mlir:[[#@LINE+1]]:8: error: dimension 0 of result #0 is 3, but its declared size is 2
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?xf32>, tensor<?xui64> -> tensor<2xf32>
  return
}

// RUN: %run --function=join --input='["a"]' --input='[-1]' --input=2 | FileCheck %s --check-prefixes=JOIN,EXIT
// RUN: %run --function=join --input='["a"]' --input='[0]' --input=9223372036854775807 | FileCheck %s --check-prefixes=JOIN-HUGE,EXIT
func.func @join(%words: tensor<?x!segops.string>, %ids: tensor<?xi32>, %n: index) -> tensor<?x!segops.string> {
  // JOIN: errors.mlir:[[#@LINE+2]]:8: error: segment id -1 is not in [0, 2)
  // JOIN-HUGE: errors.mlir:[[#@LINE+1]]:8: error: a result of 9223372036854775807 rows of 1 elements is too large
  %0 = segops.unsorted_segment_join %words, %ids, %n : tensor<?x!segops.string>, tensor<?xi32> -> tensor<?x!segops.string>
  return %0 : tensor<?x!segops.string>
}

// RUN: %run --function=scatter --input='[[1],[2]]' --input='[0,4294967296]' --input='[[0],[0]]' | FileCheck %s --check-prefixes=INDEX,EXIT
// RUN: %run --function=scatter --input='[[1],[2]]' --input='[0]' --input='[[0,0]]' | FileCheck %s --check-prefixes=WIDTH,EXIT
func.func @scatter(%ref: tensor<?x?xf32>, %indices: tensor<?xi64>, %updates: tensor<?x?xf32>) -> tensor<?x?xf32> {
  // INDEX: errors.mlir:[[#@LINE+2]]:8: error: index 4294967296 is not in [0, 2)
  // WIDTH: errors.mlir:[[#@LINE+1]]:8: error: dimension 1 of updates is 2, but dimension 1 of ref is 1
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<?x?xf32>, tensor<?xi64>, tensor<?x?xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// RUN: %run --function=bincount --input='[[0,0],[1,5]]' --input='[0,-1]' --input='[2,5]' --input=3 --input='[]' | FileCheck %s --check-prefixes=COORDINATE,EXIT
// RUN: %run --function=bincount --input='[[0,0]]' --input='[0]' --input='[2,-5]' --input=3 --input='[]' | FileCheck %s --check-prefixes=DENSE,EXIT
// RUN: %run --function=bincount --input='[[0]]' --input='[0]' --input='[2]' --input=3 --input='[]' | FileCheck %s --check-prefixes=RANK,EXIT
// RUN: %run --function=bincount --input='[[0,0]]' --input='[0]' --input='[2,5]' --input=3 --input='[1,2]' | FileCheck %s --check-prefixes=WEIGHTS,EXIT
// RUN: %run --function=bincount --input='[[0,0]]' --input='[0]' --input='[4611686018427387904,1]' --input=4 --input='[]' | FileCheck %s --check-prefixes=BINS,EXIT
func.func @bincount(%indices: tensor<?x?xi64>, %values: tensor<?xi32>, %shape: tensor<?xi64>, %size: index, %weights: tensor<?xi32>) -> tensor<?x?xi32> {
  // COORDINATE: errors.mlir:[[#@LINE+5]]:8: error: coordinate 5 of entry 1 is not in [0, 5), the size of dimension 1
  // DENSE: errors.mlir:[[#@LINE+4]]:8: error: size -5 in dimension 1 of dense_shape is negative
  // RANK: errors.mlir:[[#@LINE+3]]:8: error: dense_shape has length 1, but a result of rank 2 needs 2 or more
  // WEIGHTS: errors.mlir:[[#@LINE+2]]:8: error: weights has length 2, but must be empty or match the 1 values
  // BINS: errors.mlir:[[#@LINE+1]]:8: error: a result of 4611686018427387904 rows of 4 bins is too large
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x?xi64>, tensor<?xi32>, tensor<?xi64>, tensor<?xi32> -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// RUN: %run --function=split --input=0 --input='[[200,0]]' --input='[true]' --input='[4,1]' | FileCheck %s --check-prefixes=SPLIT,EXIT
// RUN: %run --function=split --input=-1 --input='[[0,0]]' --input='[true]' --input='[4,1]' | FileCheck %s --check-prefixes=DIM,EXIT
// RUN: %run --function=split --input=1 --input='[[0,0]]' --input='[true]' --input='[4,1]' | FileCheck %s --check-prefixes=WAYS,EXIT
// RUN: %run --function=split --input=0 --input='[[3,0]]' --input='[true]' --input='[4,1]' | FileCheck %s --check-prefixes=ENTRIES,EXIT
func.func @split(%dim: index, %indices: tensor<?x2xi64>, %values: tensor<?xi1>, %shape: tensor<2xi64>) -> tensor<1xi1> {
  // SPLIT: errors.mlir:[[#@LINE+4]]:10: error: coordinate 200 of entry 0 is not in [0, 4), the size of dimension 0
  // DIM: errors.mlir:[[#@LINE+3]]:10: error: split_dim -1 is not in [0, 2)
  // WAYS: errors.mlir:[[#@LINE+2]]:10: error: num_split 2 is more than 1, the size of dimension 1
  // ENTRIES: errors.mlir:[[#@LINE+1]]:10: error: dimension 0 of result #2 is 0, but its declared size is 1
  %r:6 = segops.sparse_split %dim, %indices, %values, %shape into 2 : tensor<?x2xi64>, tensor<?xi1>, tensor<2xi64>
      -> tensor<?x2xi64>, tensor<?x2xi64>, tensor<1xi1>, tensor<?xi1>, tensor<2xi64>, tensor<2xi64>
  return %r#2 : tensor<1xi1>
}

// EXIT-NEXT: exit 1
