// RUN: segops-opt %s --segops-lower-vector-ops | FileCheck %s --implicit-check-not=vector.transfer_read \
// RUN:   --implicit-check-not=vector.multi_reduction

// CHECK-LABEL: @row_sums
// CHECK-COUNT-2: vector.load {{.*}} vector<4xf32>
// CHECK: arith.addf
func.func @row_sums(%rows: memref<2x4xf32>, %init: vector<2xf32>) -> vector<2xf32> {
  %c0 = arith.constant 0 : index
  %padding = arith.constant 0.0 : f32
  %0 = vector.transfer_read %rows[%c0, %c0], %padding {in_bounds = [true, true]} : memref<2x4xf32>, vector<2x4xf32>
  %1 = vector.multi_reduction <add>, %0, %init [1] : vector<2x4xf32> to vector<2xf32>
  return %1 : vector<2xf32>
}
