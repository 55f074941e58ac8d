// RUN: %bufferize --segops-select-strategies --segops-primitives-to-cpu --canonicalize | FileCheck %s
// RUN: %run --input='[[1,2],[10,20]]' --input='[1,0,1]' --input='[[2],[3],[-4]]' --input='[0,1,3]' --input='[1,0,2]' | FileCheck %s --check-prefix=RESULT
// RESULT{LITERAL}: [[3.0, 6.0], [60.0, 120.0]]

// CHECK-LABEL: func.func private @segops.offsets(
// CHECK-DAG: %[[ROWS:.*]] = memref.alloc({{.*}} : memref<?xi32>
// CHECK-DAG: %[[WEIGHTS:.*]] = memref.alloc({{.*}} : memref<?xf32>
// Row numbers and whole weights are collected in the order of the groups.
// CHECK: scf.forall
// CHECK-DAG: memref.prefetch {{.*}} : memref<?x1xf32>
// CHECK-DAG: %[[WEIGHT:.*]] = math.absf
// CHECK-DAG: memref.store %{{.*}}, %[[ROWS]]
// CHECK-DAG: memref.store %[[WEIGHT]], %[[WEIGHTS]]
// So the loop over rows reads nothing else out of order.
// CHECK: scf.forall
// CHECK-NOT: {{memref<\?x1xf32>|math.absf}}
// CHECK: memref.load %[[WEIGHTS]]
// CHECK-NOT: {{memref<\?x1xf32>|math.absf}}
// CHECK: return
#each = affine_map<(item, column) -> (item, column)>
#first = affine_map<(item, column) -> (item, 0)>
func.func @main(%table: tensor<?x2xf32>, %rows: tensor<?xi32>, %weights: tensor<?x1xf32>,
                %offsets: tensor<?xi64>, %order: tensor<?xi64>) -> tensor<?x2xf32> {
  %zero = arith.constant 0 : index
  %count = tensor.dim %rows, %zero : tensor<?xi32>
  %empty = tensor.empty(%count) : tensor<?x2xf32>
  %0 = segops.gather %table[%rows] : tensor<?x2xf32>, tensor<?xi32> -> tensor<?x2xf32>
  %1 = linalg.generic {indexing_maps = [#each, #first, #each], iterator_types = ["parallel", "parallel"]}
      ins(%0, %weights : tensor<?x2xf32>, tensor<?x1xf32>) outs(%empty : tensor<?x2xf32>) {
  ^bb0(%element: f32, %weight: f32, %old: f32):
    %size = math.absf %weight : f32
    %product = arith.mulf %element, %size : f32
    linalg.yield %product : f32
  } -> tensor<?x2xf32>
  %2 = segops.grouped_reduce sum %1, %offsets, %order : tensor<?x2xf32>, tensor<?xi64>, tensor<?xi64> -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}
