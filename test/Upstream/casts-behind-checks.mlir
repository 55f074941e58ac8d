// RUN: segops-opt %s --canonicalize | FileCheck %s --check-prefix=FAULT
// FAULT-LABEL: @one_reader
// FAULT: tensor.cast %arg0 : tensor<?xf32> to tensor<4xf32>
// FAULT: segops_internal.check

// RUN: segops-opt %s --segops-simplify | FileCheck %s --check-prefixes=CHECK,APART
// RUN: segops-opt %s --segops-fuse-elementwise | FileCheck %s --check-prefixes=CHECK,FUSED

#same = affine_map<(i) -> (i)>
#pointwise = {indexing_maps = [#same, #same], iterator_types = ["parallel"]}

// The producer takes the static size, but only once it is behind the check.
// CHECK-LABEL: @one_reader
// CHECK-NOT: tensor.cast
// CHECK-NOT: linalg.generic
// CHECK: segops_internal.check
// CHECK: linalg.generic {{.*}} ins(%{{.*}} : tensor<4xf32>)
// CHECK: arith.negf
// APART: linalg.generic
// FUSED-NOT: linalg.generic
// CHECK: math.absf
func.func @one_reader(%x: tensor<?xf32>, %ok: i1) -> tensor<4xf32> {
  %0 = linalg.generic #pointwise ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  } -> tensor<?xf32>
  segops_internal.check %ok, "it has 4 elements"()
  %empty = tensor.empty() : tensor<4xf32>
  %1 = linalg.generic #pointwise ins(%0 : tensor<?xf32>) outs(%empty : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %positive = math.absf %in : f32
    linalg.yield %positive : f32
  } -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @two_readers
// CHECK: linalg.generic {{.*}} : tensor<?xf32>)
// CHECK: segops_internal.check
// CHECK-NEXT: tensor.cast
func.func @two_readers(%x: tensor<?xf32>, %ok: i1) -> (tensor<?xf32>, tensor<4xf32>) {
  %0 = linalg.generic #pointwise ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  } -> tensor<?xf32>
  segops_internal.check %ok, "it has 4 elements"()
  %1 = tensor.cast %0 : tensor<?xf32> to tensor<4xf32>
  return %0, %1 : tensor<?xf32>, tensor<4xf32>
}
