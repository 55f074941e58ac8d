// RUN: segops-opt %s --inline --segops-decompose --canonicalize --cse --segops-fuse --canonicalize | FileCheck %s

// Each step reads its input along two paths. Neither the code nor the work of
// fusing it may double with each of the 32 steps.
// CHECK-LABEL: func @main
// CHECK: segops_internal.keyed_reduce {{.*}} fused
// CHECK-COUNT-32: math.exp
// CHECK-NOT: math.exp

!t = tensor<?x1xf32>
#all = affine_map<(i, j) -> (i, j)>
func.func private @step(%x: !t) -> !t {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !t
  %empty = tensor.empty(%n) : !t
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 0)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x : !t) outs(%empty : !t) {
  ^bb0(%in: f32, %out: f32):
    %exp = math.exp %in : f32
    linalg.yield %exp : f32
  } -> !t
  %1 = linalg.add ins(%0, %x : !t, !t) outs(%empty : !t) -> !t
  return %1 : !t
}

func.func private @four(%x: !t) -> !t {
  %0 = call @step(%x) : (!t) -> !t
  %1 = call @step(%0) : (!t) -> !t
  %2 = call @step(%1) : (!t) -> !t
  %3 = call @step(%2) : (!t) -> !t
  return %3 : !t
}

func.func private @sixteen(%x: !t) -> !t {
  %0 = call @four(%x) : (!t) -> !t
  %1 = call @four(%0) : (!t) -> !t
  %2 = call @four(%1) : (!t) -> !t
  %3 = call @four(%2) : (!t) -> !t
  return %3 : !t
}

func.func @main(%x: !t, %ids: tensor<?xi32>, %n: index) -> !t {
  %0 = call @sixteen(%x) : (!t) -> !t
  %1 = call @sixteen(%0) : (!t) -> !t
  %2 = segops.unsorted_segment_sum %1, %ids, %n : !t, tensor<?xi32> -> !t
  return %2 : !t
}
