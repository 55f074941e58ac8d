// RUN: segops-opt %s --linalg-fuse-elementwise-ops | FileCheck %s --check-prefix=FAULT
// FAULT: linalg.generic {{.*}} : tensor<?x?xf32>)
// FAULT: segops_internal.check

// RUN: segops-opt %s --segops-fuse-elementwise | FileCheck %s
// CHECK-NOT: linalg.generic
// CHECK: segops_internal.check
// CHECK: linalg.generic {{.*}} : tensor<?x?xf32>)

#same = affine_map<(i) -> (i)>
func.func @main(%x: tensor<?xf32>, %rows: index, %columns: index, %ok: i1) -> tensor<?x?xf32> {
  %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  } -> tensor<?xf32>
  segops_internal.check %ok, "it has that many elements"()
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [%rows, %columns] : tensor<?xf32> into tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}
