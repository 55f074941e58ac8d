// RUN: segops-opt %s --segops-decompose --one-shot-bufferize=bufferize-function-boundaries --canonicalize | FileCheck %s

// CHECK-LABEL: @in_place
// CHECK-NOT: memref.alloc
// CHECK: segops_internal.keyed_reduce items({{.*}}) outs(%arg0 : memref<
// CHECK: return %arg0
func.func @in_place(%ref: tensor<4x2xf32>, %at: tensor<4xi32>, %updates: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %0 = segops.scatter_min %ref[%at], %updates : tensor<4x2xf32>, tensor<4xi32>, tensor<4x2xf32> -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}

// CHECK-LABEL: @reads_its_destination
// CHECK: %[[COPY:.*]] = memref.alloc
// CHECK: memref.copy %arg0, %[[COPY]]
// CHECK: segops_internal.keyed_reduce {{.*}} ins(%arg0[item, row 0] : {{.*}} outs(%[[COPY]] :
func.func @reads_its_destination(%ref: tensor<4x2xf32>, %at: tensor<4xi32>) -> tensor<4x2xf32> {
  %0 = segops.scatter_min %ref[%at], %ref : tensor<4x2xf32>, tensor<4xi32>, tensor<4x2xf32> -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}
