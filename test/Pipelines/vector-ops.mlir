// On the CPU, vector ops run beside segops ops, also in a nested module.

module @outer {
module @inner {

// RUN: %run --function=total --input='[[1,2,3],[4,5,6]]' --input='[0,0]' --input=1 | FileCheck %s --check-prefix=TOTAL
// TOTAL: 121.0
// RUN: %run --function=total --input='[[1,2,3]]' --input='[-1]' --input=0 | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: error: vector.transfer_read: 1 elements from index 0 are not within 0
func.func @total(%d: tensor<?x3xf32>, %i: tensor<?xi32>, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %padding = arith.constant 100.0 : f32
  %0 = segops.unsorted_segment_sum %d, %i, %n : tensor<?x3xf32>, tensor<?xi32> -> tensor<?x3xf32>
  %row = vector.transfer_read %0[%c0, %c0], %padding : tensor<?x3xf32>, vector<4xf32>
  %total = vector.reduction <add>, %row : vector<4xf32> into f32
  return %total : f32
}

// RUN: %run --function=square --input='[[1,2],[3,4]]' | FileCheck %s --check-prefix=SQUARE
// SQUARE{LITERAL}: [[8.0, 18.0], [12.0, 26.0]]
// SQUARE-NEXT: 26.0
func.func @square(%t: tensor<?x2xf32>) -> (tensor<?x2xf32>, f32) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %a = vector.transfer_read %t[%c0, %c0], %zero : tensor<?x2xf32>, vector<2x2xf32>
  %b = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
                        iterator_types = ["parallel", "parallel", "reduction"]} %a, %a, %a : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
  %c = vector.transpose %b, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
  %0 = vector.transfer_write %c, %t[%c0, %c0] : vector<2x2xf32>, tensor<?x2xf32>
  %most = vector.multi_reduction <maximumf>, %c, %zero [0, 1] : vector<2x2xf32> to f32
  return %0, %most : tensor<?x2xf32>, f32
}

}
}
