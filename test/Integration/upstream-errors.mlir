// Faults in the code around the ops are errors too, not crashes.

// RUN: %run --function=extract --input='[1,2]' --input=7 | FileCheck %s --check-prefixes=EXTRACT,EXIT
func.func @extract(%t: tensor<?xf32>, %i: index) -> f32 {
  // EXTRACT: :[[#@LINE+1]]:8: error: tensor.extract: index 7 is not in [0, 2)
  %0 = tensor.extract %t[%i] : tensor<?xf32>
  return %0 : f32
}

// RUN: %run --function=add --input='[1,2]' --input='[1,2,3]' | FileCheck %s --check-prefixes=ADD,EXIT
func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  // ADD: :[[#@LINE+1]]:8: error: linalg.generic: dimension 0 of operand #1 is 3, but an earlier operand makes it 2
  %0 = arith.addf %a, %b : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// RUN: %run --function=slice --input='[1,2]' --input=5 | FileCheck %s --check-prefixes=SLICE,EXIT
func.func @slice(%t: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  // SLICE: :[[#@LINE+1]]:8: error: tensor.extract_slice: 5 elements from index 0, in steps of 1, are not within 2
  %0 = tensor.extract_slice %t[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  return %0 : tensor<?xf32>
}

// RUN: %run --function=cast --input='[1,2]' | FileCheck %s --check-prefixes=CAST,EXIT
func.func @cast(%t: tensor<?xf32>) -> tensor<4xf32> {
  // CAST: :[[#@LINE+1]]:8: error: tensor.cast: size mismatch of dim 0 (needs 2 == 4)
  %0 = tensor.cast %t : tensor<?xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}

// RUN: %run --function=divide --input='[6,5]' --input='[2,0]' | FileCheck %s --check-prefixes=ZERO,EXIT
// RUN: %run --function=divide --input='[-2147483648]' --input='[-1]' | FileCheck %s --check-prefixes=OVERFLOW,EXIT
func.func @divide(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  // ZERO: :[[#@LINE+2]]:8: error: arith.divsi: 5 is divided by 0
  // OVERFLOW: :[[#@LINE+1]]:8: error: arith.divsi: -2147483648 divided by -1 overflows
  %0 = arith.divsi %a, %b : tensor<?xi32>
  return %0 : tensor<?xi32>
}

// RUN: %run --function=expand --input='[1,2,3]' --input=5 | FileCheck %s --check-prefixes=EXPAND,EXIT
func.func @expand(%t: tensor<?xf32>, %n: index) -> tensor<?x2xf32> {
  // EXPAND: :[[#@LINE+1]]:8: error: tensor.expand_shape: cannot reshape 3 elements into 10
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// RUN: %run --function=concat --input='[[1,2]]' --input='[[3]]' | FileCheck %s --check-prefixes=CONCAT,EXIT
func.func @concat(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  // CONCAT: :[[#@LINE+1]]:8: error: tensor.concat: expected size 2, but found 1
  %0 = tensor.concat dim(0) %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// RUN: %run --function=empty --input=-4 | FileCheck %s --check-prefixes=EMPTY,EXIT
func.func @empty(%n: index) -> tensor<?xf32> {
  // EMPTY: :[[#@LINE+1]]:8: error: cannot allocate a buffer of shape [-4]: a size is negative
  %0 = tensor.empty(%n) : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// RUN: %run --function=step --input=0 | FileCheck %s --check-prefixes=STEP,EXIT
func.func @step(%step: index) {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  // STEP: :[[#@LINE+1]]:3: error: scf.for: step 0 is not positive
  scf.for %i = %c0 to %c9 step %step {
  }
  return
}

// RUN: %run --function=insert --input='[8,9]' --input='[1,2,3]' --input=2 | FileCheck %s --check-prefixes=INSERT,EXIT
func.func @insert(%part: tensor<2xf32>, %t: tensor<?xf32>, %at: index) -> tensor<?xf32> {
  // INSERT: :[[#@LINE+1]]:8: error: tensor.insert_slice: 2 elements from index 2, in steps of 1, are not within 3
  %0 = tensor.insert_slice %part into %t[%at] [2] [1] : tensor<2xf32> into tensor<?xf32>
  return %0 : tensor<?xf32>
}

// The last index wraps around to 0.
// RUN: %run --function=stride --input='[1,2]' --input=4611686018427387904 | FileCheck %s --check-prefixes=STRIDE,EXIT
// RUN: %run --function=stride --input='[1,2]' --input=0 | FileCheck %s --check-prefixes=SAME,EXIT
// SAME: error: tensor.extract_slice: 5 elements cannot be 0 apart
func.func @stride(%t: tensor<?xf32>, %step: index) -> tensor<5xf32> {
  // STRIDE: :[[#@LINE+1]]:8: error: tensor.extract_slice: 5 elements from index 0, in steps of 4611686018427387904,
  %0 = tensor.extract_slice %t[0] [5] [%step] : tensor<?xf32> to tensor<5xf32>
  return %0 : tensor<5xf32>
}

// RUN: %run --function=tiles --input='[1,2,3]' | FileCheck %s --check-prefixes=TILES,EXIT
func.func @tiles(%t: tensor<?xf32>) -> tensor<?xf32> {
  %part = arith.constant dense<1.0> : tensor<2xf32>
  %0 = scf.forall (%at) = (0) to (4) step (2) shared_outs(%all = %t) -> tensor<?xf32> {
    scf.forall.in_parallel {
      // TILES: :[[#@LINE+1]]:7: error: tensor.parallel_insert_slice: 2 elements from index 2,
      tensor.parallel_insert_slice %part into %all[%at] [2] [1] : tensor<2xf32> into tensor<?xf32>
    }
  }
  return %0 : tensor<?xf32>
}

// RUN: %run --function=add_empty --input='[]' --input='[1,2,3,4,5,6]' | FileCheck %s --check-prefixes=NONE,EXIT
func.func @add_empty(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  // NONE: :[[#@LINE+1]]:8: error: linalg.add: dimension 0 of operand #1 is 6, but an earlier operand makes it 0
  %0 = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// RUN: %run --function=window --input='[1,2,3]' --input='[1,1]' --input='[0,0,0]' | FileCheck %s --check-prefixes=WINDOW,EXIT
func.func @window(%t: tensor<?xf32>, %filter: tensor<?xf32>, %sums: tensor<?xf32>) -> tensor<?xf32> {
  // WINDOW: :[[#@LINE+1]]:8: error: linalg.conv_1d: dimension 0 of operand #0 is 3, but is indexed from 0 to 3
  %0 = linalg.conv_1d ins(%t, %filter : tensor<?xf32>, tensor<?xf32>) outs(%sums : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// The negation must not take the size of the cast, since it runs before the check.
// RUN: %run --function=late_cast --input='[1]' | FileCheck %s --check-prefixes=LATE,EXIT
func.func @late_cast(%t: tensor<?xf32>) -> tensor<4000000xf32> {
  %0 = arith.negf %t : tensor<?xf32>
  // LATE: :[[#@LINE+1]]:8: error: tensor.cast: size mismatch of dim 0 (needs 1 == 4000000)
  %1 = tensor.cast %0 : tensor<?xf32> to tensor<4000000xf32>
  return %1 : tensor<4000000xf32>
}

// The addition fuses into the reduction, and must not take its cast along.
// RUN: %run --function=late_bias --input='[1]' | FileCheck %s --check-prefixes=BIAS,EXIT
func.func @late_bias(%bias: tensor<?xf32>) -> tensor<1x4000000xf32> {
  %c1 = arith.constant 1 : index
  %rows = tensor.empty() : tensor<0x4000000xf32>
  %ids = tensor.empty() : tensor<0xi32>
  %sums = segops.unsorted_segment_sum %rows, %ids, %c1 : tensor<0x4000000xf32>, tensor<0xi32> -> tensor<1x4000000xf32>
  %dest = tensor.empty() : tensor<1x4000000xf32>
  // BIAS: :[[#@LINE+1]]:8: error: linalg.generic: dimension 0 of operand #1 is 1, but an earlier operand makes it 4000000
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%sums, %bias : tensor<1x4000000xf32>, tensor<?xf32>) outs(%dest : tensor<1x4000000xf32>) {
  ^bb0(%sum: f32, %added: f32, %old: f32):
    %new = arith.addf %sum, %added : f32
    linalg.yield %new : f32
  } -> tensor<1x4000000xf32>
  return %0 : tensor<1x4000000xf32>
}

// RUN: %run --function=affine --input=7 --input=0 | FileCheck %s --check-prefixes=AFFINE,EXIT
func.func @affine(%a: index, %b: index) -> index {
  // AFFINE: :[[#@LINE+1]]:8: error: arith.{{.*}}: 7 is divided by 0
  %0 = affine.apply affine_map<()[s0, s1] -> (s0 floordiv s1)>()[%a, %b]
  return %0 : index
}

// RUN: %run --function=index --input=7 --input=0 | FileCheck %s --check-prefixes=INDEX,EXIT
func.func @index(%a: index, %b: index) -> index {
  // INDEX: :[[#@LINE+1]]:8: error: index.divs: 7 is divided by 0
  %0 = index.divs %a, %b
  return %0 : index
}

// RUN: %run --function=lanes --input=7 --input=0 | FileCheck %s --check-prefixes=LANES,EXIT
func.func @lanes(%a: i32, %b: i32) -> i32 {
  %all = vector.broadcast %a : i32 to vector<2xi32>
  %divisors = vector.from_elements %a, %b : vector<2xi32>
  // LANES: :[[#@LINE+1]]:8: error: arith.divui: 7 is divided by 0
  %0 = arith.divui %all, %divisors : vector<2xi32>
  %1 = vector.extract %0[1] : i32 from vector<2xi32>
  return %1 : i32
}

// RUN: %run --function=parallel --input=0 | FileCheck %s --check-prefixes=PARALLEL,EXIT
func.func @parallel(%step: index) -> index {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  // PARALLEL: :[[#@LINE+1]]:10: error: scf.parallel: step 0 is not positive
  %sum = scf.parallel (%i) = (%c0) to (%c9) step (%step) init (%c0) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %both = arith.addi %a, %b : index
      scf.reduce.return %both : index
    }
  }
  return %sum : index
}

// The error unwinds through calls that cannot be inlined.
// RUN: %run --function=recurse --input=5 | FileCheck %s --check-prefixes=ASSERT,EXIT
func.func @recurse(%n: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %ok = arith.cmpi sgt, %n, %c1 : i32
  // ASSERT: :[[#@LINE+1]]:3: error: too deep (needs 1 > 1)
  cf.assert %ok, "too deep"
  %m = arith.subi %n, %c1 : i32
  %0 = func.call @recurse(%m) : (i32) -> i32
  return %0 : i32
}

// RUN: %run --function=deep --input=1000000000 | FileCheck %s --check-prefixes=STACK,EXIT
func.func @deep(%n: i32) -> f32 {
  %c1 = arith.constant 1 : i32
  %more = arith.cmpi sgt, %n, %c1 : i32
  %0 = scf.if %more -> f32 {
    %m = arith.subi %n, %c1 : i32
    // STACK: :[[#@LINE+1]]:13: error: calls nest too deeply for the stack
    %rest = func.call @deep(%m) : (i32) -> f32
    %sine = math.sin %rest : f32
    scf.yield %sine : f32
  } else {
    %one = arith.constant 1.0 : f32
    scf.yield %one : f32
  }
  return %0 : f32
}

// EXIT-NEXT: exit 1
