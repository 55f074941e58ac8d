// RUN: segops-opt %s --segops-to-nvvm='format=nvvm chip=sm_80' -o %t
// RUN: segops-opt %t --segops-serialize-kernels | FileCheck %s --implicit-check-not=gpu.module

// CHECK: gpu.binary {{.*}}.target sm_80{{.*}}.visible .entry
func.func @sum(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
