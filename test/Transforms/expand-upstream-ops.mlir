// RUN: segops-opt %s --segops-expand-upstream-ops | FileCheck %s --implicit-check-not='{{linalg.softmax|math.clampf|math.expm1}}'

// CHECK-LABEL: @tensors
// CHECK: math.exp
// CHECK: arith.bitcast %{{.*}} : f32 to i32
// CHECK: tensor.bitcast %{{.*}} : tensor<?xi32> to tensor<?xui32>
func.func @tensors(%x: tensor<?xf32>) -> tensor<?xui32> {
  %0 = linalg.softmax dimension(0) ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %1 = tensor.bitcast %0 : tensor<?xf32> to tensor<?xui32>
  return %1 : tensor<?xui32>
}

// CHECK-LABEL: @scalars
// CHECK-NOT: math.clampf
// CHECK: math.sqrt
func.func @scalars(%x: f16, %low: f16, %high: f16) -> f16 {
  %0 = math.clampf %x to [%low, %high] : f16
  %1 = math.sqrt %0 : f16
  return %1 : f16
}

// CHECK-LABEL: @bitcast_and_back
// CHECK-SAME: (%[[ROWS:.*]]: tensor
// CHECK-NEXT: return %[[ROWS]]
func.func @bitcast_and_back(%rows: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %bits = tensor.bitcast %rows : tensor<?x8xf32> to tensor<?x8xi32>
  %same = tensor.bitcast %bits : tensor<?x8xi32> to tensor<?x8xf32>
  return %same : tensor<?x8xf32>
}
