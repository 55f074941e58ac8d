// A gather that is added in place is added once, though the sum is broadcast.
// RUN: segops-opt %s --segops-prepare | segops-run - --input='[[1,1],[2,2]]' --input='[1,0]' --input='[[10,10],[20,20]]' \
// RUN:   --input='[[[0,0],[0,0]],[[0,0],[0,0]]]' | FileCheck %s
// CHECK{LITERAL}: [[[12.0, 12.0], [12.0, 12.0]], [[21.0, 21.0], [21.0, 21.0]]]

#same = affine_map<(i, j) -> (i, j)>
func.func @main(%t: tensor<2x2xf32>, %i: tensor<2xi32>, %x: tensor<2x2xf32>, %m: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %taken = segops.gather %t[%i] : tensor<2x2xf32>, tensor<2xi32> -> tensor<2x2xf32>
  %sums = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%taken : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) {
  ^bb0(%a: f32, %old: f32):
    %new = arith.addf %a, %old : f32
    linalg.yield %new : f32
  } -> tensor<2x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, j, k)>], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%sums : tensor<2x2xf32>) outs(%m : tensor<2x2x2xf32>) {
  ^bb0(%a: f32, %old: f32):
    %new = arith.addf %a, %old : f32
    linalg.yield %new : f32
  } -> tensor<2x2x2xf32>
  return %0 : tensor<2x2x2xf32>
}
