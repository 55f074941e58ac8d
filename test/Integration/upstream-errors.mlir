// Faults in the code around the ops are errors too, not crashes.

// RUN: %run --function=extract --input='[1,2]' --input=7 | FileCheck %s --check-prefixes=EXTRACT,EXIT
func.func @extract(%t: tensor<?xf32>, %i: index) -> f32 {
  // EXTRACT: :[[#@LINE+1]]:8: error: tensor.extract: out-of-bounds access (needs 7 >= 0, 7 < 2)
  %0 = tensor.extract %t[%i] : tensor<?xf32>
  return %0 : f32
}

// RUN: %run --function=add --input='[1,2]' --input='[1,2,3]' | FileCheck %s --check-prefixes=ADD,EXIT
func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  // ADD: :[[#@LINE+1]]:8: error: linalg.generic: dimension #0 of input/output operand #1 is incompatible {{.*}} (needs 2 == 3)
  %0 = arith.addf %a, %b : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// RUN: %run --function=slice --input='[1,2]' --input=5 | FileCheck %s --check-prefixes=SLICE,EXIT
func.func @slice(%t: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  // SLICE: :[[#@LINE+1]]:8: error: tensor.extract_slice: {{.*}} (needs 4 >= 0, 4 < 2)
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
