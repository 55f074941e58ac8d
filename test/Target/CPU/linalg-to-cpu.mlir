// RUN: segops-opt %s --segops-linalg-to-cpu --canonicalize | FileCheck %s
// RUN: segops-opt %s --segops-linalg-to-cpu=parallel=false | FileCheck %s --check-prefix=SERIAL --implicit-check-not=scf.forall

// SERIAL: scf.for

// CHECK-LABEL: @copy
// CHECK: segops_internal.num_threads
// CHECK: scf.forall
// CHECK-COUNT-2: scf.for
// CHECK: memref.store
// CHECK-NOT: segops.disjoint_buffers
func.func @copy(%from: memref<?x?xf32, strided<[?, ?]>>, %to: memref<?x?xf32>) {
  memref.copy %from, %to : memref<?x?xf32, strided<[?, ?]>> to memref<?x?xf32>
  return
}

// CHECK-LABEL: @reduction
// CHECK-NOT: scf.forall
// CHECK: arith.addf
func.func @reduction(%from: memref<?xf32>, %to: memref<f32>) {
  linalg.reduce { arith.addf } ins(%from : memref<?xf32>) outs(%to : memref<f32>) dimensions = [0]
  return
}

// CHECK-LABEL: @small
// CHECK-NOT: scf.forall
// CHECK: memref.store
func.func @small(%x: f32, %to: memref<100xf32>) {
  linalg.fill ins(%x : f32) outs(%to : memref<100xf32>)
  return
}

// CHECK-LABEL: @dense_copy
// CHECK: scf.forall
// CHECK: llvm.intr.memmove
func.func @dense_copy(%from: memref<?x2xi64, strided<[2, 1], offset: ?>>, %to: memref<?x2xi64>) {
  memref.copy %from, %to : memref<?x2xi64, strided<[2, 1], offset: ?>> to memref<?x2xi64>
  return
}

// Eight loops become two: those that the scale has, and those that it lacks.
// SERIAL-LABEL: @merged
// SERIAL: memref.collapse_shape %arg0 {{\[}}[0, 1], [2, 3, 4, 5, 6, 7]]
// SERIAL-COUNT-2: scf.for
// SERIAL-NOT: scf.for
// SERIAL: return
!deep = memref<?x3x3x3x3x3x3x3xf32>
#all = affine_map<(a, b, c, d, e, f, g, h) -> (a, b, c, d, e, f, g, h)>
func.func @merged(%x: !deep, %scale: memref<?x3xf32>, %to: !deep) {
  linalg.elementwise kind=#linalg.elementwise_kind<mul>
      indexing_maps = [#all, affine_map<(a, b, c, d, e, f, g, h) -> (a, b)>, #all]
      ins(%x, %scale : !deep, memref<?x3xf32>) outs(%to : !deep)
  return
}

// SERIAL-LABEL: @strided
// SERIAL-NOT: memref.collapse_shape
// SERIAL-COUNT-3: scf.for
func.func @strided(%from: memref<?x2x3xf32, strided<[?, ?, 1]>>, %to: memref<?x2x3xf32>) {
  linalg.exp ins(%from : memref<?x2x3xf32, strided<[?, ?, 1]>>) outs(%to : memref<?x2x3xf32>)
  return
}

// CHECK-LABEL: @short_rows
// CHECK: math.exp
// CHECK: } {segops.row}
func.func @short_rows(%x: memref<?xf32>, %to: memref<?x8xf32>) {
  linalg.elementwise kind=#linalg.elementwise_kind<exp>
      indexing_maps = [affine_map<(a, b) -> (a)>, affine_map<(a, b) -> (a, b)>]
      ins(%x : memref<?xf32>) outs(%to : memref<?x8xf32>)
  return
}
