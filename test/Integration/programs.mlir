// The ops among ordinary code: in loops, behind calls, between linalg ops.

#id = affine_map<(i) -> (i)>

// Shortest paths by Bellman-Ford, until nothing changes.
// RUN: %run --function=paths --input='[0,99,99,99,99]' --input='[2,1,0,0]' --input='[3,2,1,2]' --input='[1,1,1,5]' | FileCheck %s --check-prefix=PATHS
// PATHS:      tensor<5xi32> [0, 1, 2, 3, 99]
// PATHS-NEXT: tensor<index> 4
func.func @paths(%start: tensor<?xi32>, %from: tensor<?xi32>, %to: tensor<?xi32>, %length: tensor<?xi32>) -> (tensor<?xi32>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.while (%old = %start, %round = %c0) : (tensor<?xi32>, index) -> (tensor<?xi32>, index) {
    %before = func.call @sum(%old) : (tensor<?xi32>) -> i32
    %new = func.call @relax(%old, %from, %to, %length) : (tensor<?xi32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    %after = func.call @sum(%new) : (tensor<?xi32>) -> i32
    %changed = arith.cmpi ne, %before, %after : i32
    %next = arith.addi %round, %c1 : index
    scf.condition(%changed) %new, %next : tensor<?xi32>, index
  } do {
  ^bb0(%distance: tensor<?xi32>, %round: index):
    scf.yield %distance, %round : tensor<?xi32>, index
  }
  return %r#0, %r#1 : tensor<?xi32>, index
}

func.func @relax(%distance: tensor<?xi32>, %from: tensor<?xi32>, %to: tensor<?xi32>, %length: tensor<?xi32>) -> tensor<?xi32> {
  %offers = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%from : tensor<?xi32>) outs(%length : tensor<?xi32>) {
  ^bb0(%source: i32, %edge: i32):
    %i = arith.index_cast %source : i32 to index
    %known = tensor.extract %distance[%i] : tensor<?xi32>
    %offer = arith.addi %known, %edge : i32
    linalg.yield %offer : i32
  } -> tensor<?xi32>
  %0 = segops.scatter_min %distance[%to], %offers : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func private @sum(%t: tensor<?xi32>) -> i32 {
  %zero = arith.constant dense<0> : tensor<i32>
  %0 = linalg.reduce { arith.addi } ins(%t : tensor<?xi32>) outs(%zero : tensor<i32>) dimensions = [0]
  %1 = tensor.extract %0[] : tensor<i32>
  return %1 : i32
}

// A loop that carries a fresh tensor frees each one as it goes.
// RUN: %run --function=repeat --input='[1,2,3]' --input='[1,2,0]' --input=4 | FileCheck %s --check-prefix=REPEAT
// REPEAT: tensor<3xf32> [3.0, 1.0, 2.0]
// RUN: segops-run %s --function=repeat --input='[1,2,3]' --input='[1,2,0]' --input=10000 --trace 2>&1 | FileCheck %s --check-prefix=FLAT
// FLAT: peak memory {{[0-9]?[0-9]?[0-9][0-9]}} bytes, 0 blocks not released
func.func @repeat(%data: tensor<?xf32>, %ids: tensor<?xi32>, %times: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %times step %c1 iter_args(%x = %data) -> tensor<?xf32> {
    %n = tensor.dim %x, %c0 : tensor<?xf32>
    %y = segops.unsorted_segment_sqrt_n %x, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
    scf.yield %y : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// RUN: %run --function=layer --input='[[1,2],[3,4],[5,6]]' --input='[[1,0],[1,1]]' --input='[1,-1,0]' | FileCheck %s --check-prefix=LAYER
// LAYER:      tensor<2x2xf32> {{\[}}[11.0, 6.0], [3.0, 2.0]]
// LAYER-NEXT: tensor<2x2xf32> {{\[}}[1.0, 1.0], [0.99997{{[0-9]*}}, 0.99532{{[0-9]*}}]]
// LAYER-NEXT: tensor<2x2xf32> {{\[}}[11.0, 3.0], [6.0, 2.0]]
// LAYER-NEXT: tensor<2x3xf32> {{\[}}[11.0, 6.0, 0.0], [3.0, 2.0, 0.0]]
func.func @layer(%x: tensor<3x2xf32>, %w: tensor<2x2xf32>, %ids: tensor<3xi32>) -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x3xf32>) {
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x2xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<3x2xf32>) -> tensor<3x2xf32>
  %h = linalg.matmul ins(%x, %w : tensor<3x2xf32>, tensor<2x2xf32>) outs(%init : tensor<3x2xf32>) -> tensor<3x2xf32>
  %pooled = segops.unsorted_segment_sqrt_n %h, %ids, %c2 : tensor<3x2xf32>, tensor<3xi32> -> tensor<2x2xf32>
  %erf = math.erf %pooled : tensor<2x2xf32>
  %square = tensor.empty() : tensor<2x2xf32>
  %transposed = linalg.transpose ins(%pooled : tensor<2x2xf32>) outs(%square : tensor<2x2xf32>) permutation = [1, 0]
  %padded = tensor.pad %pooled low[0, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<2x2xf32> to tensor<2x3xf32>
  return %pooled, %erf, %transposed, %padded : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x3xf32>
}

// Results may be arguments, strided views, or the same tensor twice.
// RUN: %run --function=aliases --input='[[1,2],[3,4]]' | FileCheck %s --check-prefix=ALIASES
// ALIASES:      tensor<2x2xi64> {{\[}}[1, 2], [3, 4]]
// ALIASES-NEXT: tensor<2xi64> [4, 8]
// ALIASES-NEXT: tensor<2xi64> [4, 8]
func.func @aliases(%t: tensor<2x2xi64>) -> (tensor<2x2xi64>, tensor<2xi64>, tensor<2xi64>) {
  %twice = arith.addi %t, %t : tensor<2x2xi64>
  %column = tensor.extract_slice %twice[0, 1] [2, 1] [1, 1] : tensor<2x2xi64> to tensor<2xi64>
  return %t, %column, %column : tensor<2x2xi64>, tensor<2xi64>, tensor<2xi64>
}

// RUN: %run --function=countdown --input='[9,9,9]' --input=2 | FileCheck %s --check-prefix=RECURSION
// RECURSION: tensor<3xi32> [0, 1, 2]
func.func @countdown(%ref: tensor<?xi32>, %n: i32) -> tensor<?xi32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %at = tensor.from_elements %n : tensor<i32>
  %new = segops.scatter_min %ref[%at], %at : tensor<?xi32>, tensor<i32>, tensor<i32> -> tensor<?xi32>
  %more = arith.cmpi sgt, %n, %c0 : i32
  %0 = scf.if %more -> tensor<?xi32> {
    %m = arith.subi %n, %c1 : i32
    %rest = func.call @countdown(%new, %m) : (tensor<?xi32>, i32) -> tensor<?xi32>
    scf.yield %rest : tensor<?xi32>
  } else {
    scf.yield %new : tensor<?xi32>
  }
  return %0 : tensor<?xi32>
}

// RUN: %run --function=scalars --input='[1.5,2]' --input=3 --input='[1,2]' | FileCheck %s --check-prefix=SCALARS
// SCALARS:      tensor<2xbf16> [2.25, 4.0]
// SCALARS-NEXT: tensor<2xf64> [1.5, 2.0]
// SCALARS-NEXT: tensor<2xi1> [true, false]
// SCALARS-NEXT: tensor<i64> 27
// SCALARS-NEXT: tensor<complex<f64>> [-3.0, 4.0]
func.func @scalars(%x: tensor<2xbf16>, %n: i64, %z: complex<f64>) -> (tensor<2xbf16>, tensor<2xf64>, tensor<2xi1>, i64, complex<f64>) {
  %two = arith.constant dense<2.0> : tensor<2xbf16>
  %power = math.powf %x, %two : tensor<2xbf16>
  %wide = arith.extf %x : tensor<2xbf16> to tensor<2xf64>
  %less = arith.cmpf olt, %x, %two : tensor<2xbf16>
  %cube = math.ipowi %n, %n : i64
  %square = complex.mul %z, %z : complex<f64>
  return %power, %wide, %less, %cube, %square : tensor<2xbf16>, tensor<2xf64>, tensor<2xi1>, i64, complex<f64>
}

// RUN: %run --function=tiles --input='[[1,2],[3,4]]' --input='[1,0]' | FileCheck %s --check-prefix=TILES
// TILES: tensor<2x2xf32> {{\[}}[2.0, 1.0], [4.0, 3.0]]
func.func @tiles(%t: tensor<2x2xf32>, %ids: tensor<2xi32>) -> tensor<2x2xf32> {
  %c2 = arith.constant 2 : index
  %empty = tensor.empty() : tensor<2x2xf32>
  %0 = scf.forall (%i) in (2) shared_outs(%out = %empty) -> tensor<2x2xf32> {
    %row = tensor.extract_slice %t[%i, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<2xf32>
    %swapped = segops.unsorted_segment_sqrt_n %row, %ids, %c2 : tensor<2xf32>, tensor<2xi32> -> tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %swapped into %out[%i, 0] [1, 2] [1, 1] : tensor<2xf32> into tensor<2x2xf32>
    }
  }
  return %0 : tensor<2x2xf32>
}

// Ops that upstream leaves to its users to expand.
// RUN: %run --function=expanded --input='[1e-9,1e-9]' | FileCheck %s --check-prefix=EXPANDED
// EXPANDED:      tensor<2xf32> [0.5, 0.5]
// EXPANDED-NEXT: tensor<2xf32> [1e-09, 1e-09]
// EXPANDED-NEXT: tensor<2xui32> [1056964608, 1056964608]
// EXPANDED-NEXT: tensor<2xf32> [0.5, 0.5]
// EXPANDED-NEXT: tensor<1x2xf32> {{\[}}[0.5, 0.5]]
// EXPANDED-NEXT: tensor<2xf32> [0.5, 0.5]
func.func @expanded(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xui32>, tensor<2xf32>, tensor<1x2xf32>, tensor<2xf32>) {
  %half = linalg.softmax dimension(0) ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  %tiny = math.expm1 %x : tensor<2xf32>
  %bits = tensor.bitcast %half : tensor<2xf32> to tensor<2xui32>
  %clamped = math.clampf %x to [%half, %half] : tensor<2xf32>
  %empty = tensor.empty() : tensor<1x2xf32>
  %packed = linalg.pack %half inner_dims_pos = [0] inner_tiles = [2] into %empty : tensor<2xf32> -> tensor<1x2xf32>
  %unpacked = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [2] into %x : tensor<1x2xf32> -> tensor<2xf32>
  return %half, %tiny, %bits, %clamped, %packed, %unpacked
      : tensor<2xf32>, tensor<2xf32>, tensor<2xui32>, tensor<2xf32>, tensor<1x2xf32>, tensor<2xf32>
}

// An update in place happens once, though its result is broadcast.
// RUN: %run --function=broadcast_update --input='[1,2]' --input='[[0,0,0],[0,0,0]]' | FileCheck %s --check-prefix=ONCE
// ONCE{LITERAL}: [[2.0, 2.0, 2.0], [4.0, 4.0, 4.0]]
func.func @broadcast_update(%x: tensor<2xf32>, %m: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %twice = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<2xf32>) {
  ^bb0(%old: f32):
    %new = arith.addf %old, %old : f32
    linalg.yield %new : f32
  } -> tensor<2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%twice : tensor<2xf32>) outs(%m : tensor<2x3xf32>) {
  ^bb0(%a: f32, %old: f32):
    %new = arith.addf %a, %old : f32
    linalg.yield %new : f32
  } -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
