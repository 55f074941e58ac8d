// RUN: segops-opt %s --segops-guard-upstream-ops | FileCheck %s

// CHECK-LABEL: @from_upstream
// CHECK: cf.assert %{{.*}}, "tensor.cast: size mismatch of dim 0"
// CHECK-NEXT: tensor.cast
func.func @from_upstream(%t: tensor<?xf32>) -> tensor<3xf32> {
  %0 = tensor.cast %t : tensor<?xf32> to tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @element
// CHECK: %[[SAFE:.*]] = segops_internal.check %{{.*}}, "tensor.extract: index {0} is not in [0, {1})"
// CHECK-NEXT: tensor.extract %{{.*}}[%[[SAFE]]]
func.func @element(%t: tensor<?xf32>, %i: index) -> f32 {
  %0 = tensor.extract %t[%i] : tensor<?xf32>
  return %0 : f32
}

// CHECK-LABEL: @division
// CHECK: %[[SAFE:.*]] = segops_internal.check %{{.*}}, "arith.remui: {0} is divided by 0"
// CHECK-NEXT: arith.remui %{{.*}}, %[[SAFE]]
// CHECK-NOT: segops_internal.check
// CHECK: arith.divsi
func.func @division(%a: i8, %b: i8) -> i8 {
  %c3 = arith.constant 3 : i8
  %0 = arith.remui %a, %b : i8
  %1 = arith.divsi %0, %c3 : i8
  return %1 : i8
}

// CHECK-LABEL: @shapes
// CHECK: "tensor.reshape: cannot reshape {0} elements into {1}"
// CHECK: "tensor.insert_slice: expected size {0}, but found {1}"
// CHECK: "tensor.pad: cannot pad by {0}"
func.func @shapes(%t: tensor<?xf32>, %shape: tensor<2xindex>, %n: index, %x: f32) {
  %0 = tensor.reshape %t(%shape) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %1 = tensor.insert_slice %t into %t[0] [%n] [1] : tensor<?xf32> into tensor<?xf32>
  %2 = tensor.pad %t low[%n] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return
}
