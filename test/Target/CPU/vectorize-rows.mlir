// RUN: segops-opt %s --segops-vectorize-rows --canonicalize | FileCheck %s

// CHECK-LABEL: @static_width
// CHECK-NOT: scf.for
// CHECK: arith.mulf %{{.*}} : vector<16xf32>
// CHECK: arith.mulf %{{.*}} : vector<3xf32>
func.func @static_width(%row: memref<19xf32>, %weight: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c19 = arith.constant 19 : index
  scf.for %j = %c0 to %c19 step %c1 {
    %x = memref.load %row[%j] : memref<19xf32>
    %y = arith.mulf %x, %weight : f32
    memref.store %y, %row[%j] : memref<19xf32>
  } {segops.row}
  return
}

// There are 16 partial sums, whatever the CPU, and they halve in a fixed order.
// CHECK-LABEL: @sum
// CHECK: scf.for {{.*}} step %c16 {{.*}} -> (vector<16xf32>)
// CHECK: scf.for {{.*}} step %c8 {{.*}} -> (vector<8xf32>)
// CHECK: scf.for {{.*}} step %c4 {{.*}} -> (vector<4xf32>)
// CHECK: scf.for {{.*}} step %c2 {{.*}} -> (vector<2xf32>)
// CHECK: scf.for {{.*}} step %c1 {{.*}} -> (vector<1xf32>)
func.func @sum(%row: memref<?xf32>, %width: index, %initial: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %j = %c0 to %width step %c1 iter_args(%before = %initial) -> f32 {
    %x = memref.load %row[%j] : memref<?xf32>
    %after = arith.addf %before, %x : f32
    scf.yield %after : f32
  } {segops.row}
  return %sum : f32
}

// Complex numbers lie in a vector as they do in memory.
// CHECK-LABEL: @complex_numbers
// CHECK-NOT: scf.for
// CHECK: arith.addf %{{.*}} : vector<8xf32>
func.func @complex_numbers(%row: memref<4xcomplex<f32>>, %term: complex<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %j = %c0 to %c4 step %c1 {
    %x = memref.load %row[%j] : memref<4xcomplex<f32>>
    %y = complex.add %x, %term : complex<f32>
    memref.store %y, %row[%j] : memref<4xcomplex<f32>>
  } {segops.row}
  return
}

// CHECK-LABEL: @bfloat16
// CHECK: arith.extf %{{.*}} : vector<4xbf16> to vector<4xf32>
func.func @bfloat16(%from: memref<4xbf16>, %to: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %j = %c0 to %c4 step %c1 {
    %x = memref.load %from[%j] : memref<4xbf16>
    %y = arith.extf %x : bf16 to f32
    memref.store %y, %to[%j] : memref<4xf32>
  } {segops.row}
  return
}

// A step fetches each of its lines.
// CHECK-LABEL: @prefetches
// CHECK-COUNT-2: memref.prefetch
// CHECK-NOT:     memref.prefetch
// CHECK:         vector<16xf64>
func.func @prefetches(%from: memref<16xf64>, %later: memref<16xf64>, %to: memref<16xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  scf.for %j = %c0 to %c16 step %c1 {
    memref.prefetch %later[%j], read, locality<3>, data : memref<16xf64>
    %x = memref.load %from[%j] : memref<16xf64>
    memref.store %x, %to[%j] : memref<16xf64>
  } {segops.row}
  return
}

// A loop that is left to LLVM has them moved out.
// CHECK-LABEL: @hoisted_prefetches
// CHECK:         scf.for {{.*}} step %c16
// CHECK-NEXT:      memref.prefetch
// CHECK-NEXT:    }
// CHECK-NOT:     memref.prefetch
// CHECK:         math.sin
func.func @hoisted_prefetches(%row: memref<?xf32>, %later: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %j = %c0 to %n step %c1 {
    memref.prefetch %later[%j], read, locality<3>, data : memref<?xf32>
    %x = memref.load %row[%j] : memref<?xf32>
    %y = math.sin %x : f32
    memref.store %y, %row[%j] : memref<?xf32>
  } {segops.row}
  return
}
