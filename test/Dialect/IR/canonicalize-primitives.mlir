// RUN: segops-opt %s --canonicalize | FileCheck %s

// Casts fold into a reduction, even one with an empty `finish` region.
// CHECK-LABEL: @casts
// CHECK-NEXT: %[[SUMS:.*]] = segops_internal.keyed_reduce items(%arg0) ins() offsets(%arg1 : tensor<4xindex>)
// CHECK-SAME: outs(%arg2 : tensor<3x2xf32>)
// CHECK: %[[CAST:.*]] = tensor.cast %[[SUMS]] : tensor<3x2xf32> to tensor<?x?xf32>
// CHECK: return %[[CAST]]
func.func @casts(%n: index, %offsets: tensor<4xindex>, %dest: tensor<3x2xf32>, %x: f32) -> tensor<?x?xf32> {
  %0 = tensor.cast %offsets : tensor<4xindex> to tensor<?xindex>
  %1 = tensor.cast %dest : tensor<3x2xf32> to tensor<?x?xf32>
  %2 = segops_internal.keyed_reduce items(%n) ins() offsets(%0 : tensor<?xindex>) per_column(%x : f32)
      outs(%1 : tensor<?x?xf32>) fresh keyless item {
  ^bb0(%i: index):
    segops_internal.yield
  } value {
  ^bb0(%j: index, %i: index):
    segops_internal.yield %x : f32
  } combine {
  ^bb0(%earlier: f32, %later: f32):
    %sum = arith.addf %earlier, %later : f32
    segops_internal.yield %sum : f32
  } -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}
