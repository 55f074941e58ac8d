// RUN: not --crash mlir-opt %s --expand-strided-metadata
// RUN: segops-opt %s --segops-lower-expand-shape | FileCheck %s

// CHECK-LABEL: @two_dynamic
// CHECK: %[[BASE:.*]], %[[OFFSET:.*]], %{{.*}}, %[[STRIDE:.*]] = memref.extract_strided_metadata %arg0
// CHECK: %[[ROW:.*]] = arith.muli %[[STRIDE]], %arg2
// CHECK: memref.reinterpret_cast %[[BASE]] to offset: [%[[OFFSET]]], sizes: [%arg1, %arg2], strides: [%[[ROW]], %[[STRIDE]]]
func.func @two_dynamic(%m: memref<?xf32, strided<[?], offset: ?>>, %rows: index, %columns: index)
    -> memref<?x?xf32, strided<[?, ?], offset: ?>> {
  %0 = memref.expand_shape %m [[0, 1]] output_shape [%rows, %columns]
      : memref<?xf32, strided<[?], offset: ?>> into memref<?x?xf32, strided<[?, ?], offset: ?>>
  return %0 : memref<?x?xf32, strided<[?, ?], offset: ?>>
}
