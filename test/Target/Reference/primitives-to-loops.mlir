// RUN: segops-opt %s --segops-decompose --segops-primitives-to-loops --canonicalize | FileCheck %s --implicit-check-not='segops_internal.{{keyed_reduce|group_by|scan|copy_spans}}'

// A sum of f32 is kept in f64, so that it does not drift.
// CHECK-LABEL: @fresh
// CHECK: %[[ZEROS:.*]] = linalg.fill {{.*}} -> tensor<3x8xf64>
// CHECK: %[[COUNTS:.*]] = linalg.fill {{.*}} -> tensor<3xi64>
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %[[ZEROS]], %{{.*}} = %[[COUNTS]])
// CHECK:   segops_internal.check
// CHECK:   scf.for
// CHECK:     arith.addf
// CHECK: linalg.generic
// CHECK:   math.sqrt
func.func @fresh(%data: tensor<5x8xf32>, %ids: tensor<5xi32>) -> tensor<3x8xf32> {
  %n = arith.constant 3 : index
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<5x8xf32>, tensor<5xi32> -> tensor<3x8xf32>
  return %0 : tensor<3x8xf32>
}

// Every index is checked before the first write.
// CHECK-LABEL: @in_place
// CHECK: scf.for
// CHECK:   segops_internal.check
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %arg0)
// CHECK-NOT: segops_internal.check
// CHECK:   arith.cmpf olt
// CHECK:   arith.select
// CHECK:   tensor.insert
func.func @in_place(%ref: tensor<3x8xf32>, %at: tensor<5xi32>, %updates: tensor<5x8xf32>) -> tensor<3x8xf32> {
  %0 = segops.scatter_min %ref[%at], %updates : tensor<3x8xf32>, tensor<5xi32>, tensor<5x8xf32> -> tensor<3x8xf32>
  return %0 : tensor<3x8xf32>
}

// CHECK-LABEL: @join
// CHECK: arith.constant dense<[44, 32]> : tensor<2xi8>
// CHECK: tensor.insert {{.*}} : tensor<5x3xindex>
// CHECK: tensor.insert {{.*}} : tensor<6xindex>
// CHECK-COUNT-2: tensor.insert {{.*}} : tensor<?xi8>
func.func @join(%words: tensor<5x!segops.string>, %ids: tensor<5xi32>, %n: index) -> tensor<?x!segops.string> {
  %0 = segops.unsorted_segment_join %words, %ids, %n {separator = ", "} : tensor<5x!segops.string>, tensor<5xi32> -> tensor<?x!segops.string>
  return %0 : tensor<?x!segops.string>
}
