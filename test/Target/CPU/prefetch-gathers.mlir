// RUN: %bufferize --segops-select-strategies --segops-primitives-to-cpu --canonicalize > %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=SMALL --implicit-check-not='memref.prefetch {{.*}} : memref<1000x1xf32>' < %t

// Each loop over items fetches the weights that later ones gather from a large
// array, but not those from a small one.
// CHECK-LABEL: func.func private @segops.sorted(
// CHECK: memref.prefetch {{.*}} : memref<1000000x1xf32>
// CHECK-LABEL: func.func private @"segops.wide-rows"(
// CHECK: memref.prefetch {{.*}} : memref<1000000x1xf32>
// CHECK-LABEL: func.func private @"segops.few-keys"(
// CHECK: memref.prefetch {{.*}} : memref<1000000x1xf32>
// CHECK-LABEL: func.func private @segops.offsets(
// CHECK: memref.prefetch {{.*}} : memref<1000000x1xf32>
// SMALL: memref.load {{.*}} : memref<1000x1xf32>
#each = affine_map<(item, column) -> (item, column)>
#item = affine_map<(item, column) -> (item)>
!Rows = tensor<?x64xf32>
!Ids = tensor<?xi32>

func.func @by_ids(%table: !Rows, %large: tensor<1000000xf32>, %small: tensor<1000xf32>,
    %picks: !Ids, %keys: !Ids, %n: index) -> !Rows {
  %zero = arith.constant 0 : index
  %count = tensor.dim %picks, %zero : !Ids
  %empty = tensor.empty(%count) : !Rows
  %rows = segops.gather %table[%picks] : !Rows, !Ids -> !Rows
  %first = segops.gather %large[%picks] : tensor<1000000xf32>, !Ids -> tensor<?xf32>
  %second = segops.gather %small[%picks] : tensor<1000xf32>, !Ids -> tensor<?xf32>
  %0 = linalg.generic {indexing_maps = [#each, #item, #item, #each], iterator_types = ["parallel", "parallel"]}
      ins(%rows, %first, %second : !Rows, tensor<?xf32>, tensor<?xf32>) outs(%empty : !Rows) {
  ^bb0(%element: f32, %a: f32, %b: f32, %old: f32):
    %weight = arith.mulf %a, %b : f32
    %product = arith.mulf %element, %weight : f32
    linalg.yield %product : f32
  } -> !Rows
  %1 = segops.unsorted_segment_sum %0, %keys, %n : !Rows, !Ids -> !Rows
  return %1 : !Rows
}

func.func @by_offsets(%table: !Rows, %large: tensor<1000000xf32>, %small: tensor<1000xf32>,
    %picks: !Ids, %keys: !Ids) -> !Rows {
  %zero = arith.constant 0 : index
  %count = tensor.dim %picks, %zero : !Ids
  %empty = tensor.empty(%count) : !Rows
  %rows = segops.gather %table[%picks] : !Rows, !Ids -> !Rows
  %first = segops.gather %large[%picks] : tensor<1000000xf32>, !Ids -> tensor<?xf32>
  %second = segops.gather %small[%picks] : tensor<1000xf32>, !Ids -> tensor<?xf32>
  %0 = linalg.generic {indexing_maps = [#each, #item, #item, #each], iterator_types = ["parallel", "parallel"]}
      ins(%rows, %first, %second : !Rows, tensor<?xf32>, tensor<?xf32>) outs(%empty : !Rows) {
  ^bb0(%element: f32, %a: f32, %b: f32, %old: f32):
    %weight = arith.mulf %a, %b : f32
    %product = arith.mulf %element, %weight : f32
    linalg.yield %product : f32
  } -> !Rows
  %1 = segops.grouped_reduce sum %0, %keys : !Rows, !Ids -> !Rows
  return %1 : !Rows
}
