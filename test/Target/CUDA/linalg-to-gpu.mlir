// RUN: segops-opt %s --segops-linalg-to-gpu --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// With few terms, a thread has all those of an element of the result, in a register.
// CHECK-LABEL: func @maxima
// CHECK: gpu.launch
// CHECK: scf.for %{{.*}} = %{{.*}} to %c15 step
// CHECK: scf.for {{.*}} to %c4 {{.*}} iter_args
// CHECK-NOT: memref.store
// CHECK: scf.yield
// CHECK: memref.store %{{.*}}, %arg1
// CHECK-NOT: gpu.launch
func.func @maxima(%a: memref<3x4x5xf32>, %b: memref<3x5xf32>) {
  linalg.reduce { arith.maximumf } ins(%a : memref<3x4x5xf32>) outs(%b : memref<3x5xf32>) dimensions = [1]
  return
}

// A thread takes a vector of a row, and the scale that its columns share once.
// CHECK-LABEL: func @scaled
// CHECK: vector.load %arg0{{.*}} vector<4xf32>
// CHECK: memref.load %arg1
// CHECK-NOT: memref.load
// CHECK: vector.store {{.*}} vector<4xf32>
#all = affine_map<(i, j) -> (i, j)>
func.func @scaled(%a: memref<3x64xf32>, %scale: memref<3xf32>, %b: memref<3x64xf32>) {
  linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [#all, affine_map<(i, j) -> (i)>, #all]
      ins(%a, %scale : memref<3x64xf32>, memref<3xf32>) outs(%b : memref<3x64xf32>)
  return
}

// Whole rows are dense; a column is packed.
// CHECK-LABEL: func @results
// CHECK-NOT: gpu.launch
// CHECK: segops_internal.publish %subview to %c0
// CHECK: gpu.launch
// CHECK: segops_internal.publish %alloc to %c1
func.func @results(%x: memref<?x?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %width = memref.dim %x, %c1 : memref<?x?xf32>
  %rows = memref.subview %x[%n, 0] [%n, %width] [1, 1] : memref<?x?xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
  segops_internal.publish %rows to %c0 : memref<?x?xf32, strided<[?, 1], offset: ?>>
  %column = memref.subview %x[0, 0] [%n, 1] [1, 1] : memref<?x?xf32> to memref<?x1xf32, strided<[?, 1]>>
  segops_internal.publish %column to %c1 : memref<?x1xf32, strided<[?, 1]>>
  return
}

// -----

func.func private @outside(f32) -> f32

func.func @calls(%x: memref<4xf32>) {
  linalg.map ins(%x : memref<4xf32>) outs(%x : memref<4xf32>) (%in: f32, %out: f32) {
    // expected-error@+1 {{a recursive or external function cannot be called on the device}}
    %0 = func.call @outside(%in) : (f32) -> f32
    linalg.yield %0 : f32
  }
  return
}

// -----

func.func @allocates(%x: memref<4xf32>) {
  linalg.map ins(%x : memref<4xf32>) outs(%x : memref<4xf32>) (%in: f32, %out: f32) {
    // expected-error@+1 {{runs on the device, where it cannot make or update a tensor}}
    %0 = memref.alloc() : memref<f32>
    %1 = memref.load %0[] : memref<f32>
    linalg.yield %1 : f32
  }
  return
}
