// RUN: %run --input=1 --input='[[0,6],[0,2],[1,4],[1,3],[0,6]]' --input='["a","b","c","d","e"]' --input='[2,7]' | FileCheck %s
// CHECK:      tensor<2x2xi64> {{\[}}[0, 2], [1, 3]]
// CHECK-NEXT: tensor<3x2xi64> {{\[}}[0, 2], [1, 0], [0, 2]]
// CHECK-NEXT: tensor<2x!segops.string> ["b", "d"]
// CHECK-NEXT: tensor<3x!segops.string> ["a", "c", "e"]
// CHECK-NEXT: tensor<2xi64> [2, 4]
// CHECK-NEXT: tensor<2xi64> [2, 3]

// RUN: %run --input=0 --input='[[9223372036854775806],[4611686018427387904]]' --input='["a","b"]' --input='[9223372036854775807]' | FileCheck %s --check-prefix=HUGE
// HUGE:      tensor<0x1xi64> []
// HUGE-NEXT: tensor<2x1xi64> {{\[}}[4611686018427387902], [0]]
// HUGE-NEXT: tensor<0x!segops.string> []
// HUGE-NEXT: tensor<2x!segops.string> ["a", "b"]
// HUGE-NEXT: tensor<1xi64> [4611686018427387904]
// HUGE-NEXT: tensor<1xi64> [4611686018427387903]
func.func @main(%dim: index, %indices: tensor<?x?xi64>, %values: tensor<?x!segops.string>, %shape: tensor<?xi64>)
    -> (tensor<?x?xi64>, tensor<?x?xi64>, tensor<?x!segops.string>, tensor<?x!segops.string>, tensor<?xi64>, tensor<?xi64>) {
  %i:2, %v:2, %s:2 = segops.sparse_split %dim, %indices, %values, %shape into 2
      : tensor<?x?xi64>, tensor<?x!segops.string>, tensor<?xi64> -> tensor<?x?xi64>, tensor<?x!segops.string>, tensor<?xi64>
  return %i#0, %i#1, %v#0, %v#1, %s#0, %s#1
      : tensor<?x?xi64>, tensor<?x?xi64>, tensor<?x!segops.string>, tensor<?x!segops.string>, tensor<?xi64>, tensor<?xi64>
}

// A slice feeds another op.
// RUN: %run --function=then_count --input='[[0],[5],[3],[4]]' --input='[1,2,2,0]' | FileCheck %s --check-prefix=COUNT
// COUNT: tensor<3xi32> [1, 0, 2]
func.func @then_count(%indices: tensor<?x1xi64>, %values: tensor<?xi32>) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %shape = arith.constant dense<6> : tensor<1xi64>
  %none = arith.constant dense<> : tensor<0xi32>
  %i:2, %v:2, %s:2 = segops.sparse_split %c0, %indices, %values, %shape into 2
      : tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64> -> tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64>
  %0 = segops.sparse_bincount %i#1, %v#1, %s#1, %c3, %none : tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64>, tensor<0xi32> -> tensor<3xi32>
  return %0 : tensor<3xi32>
}
