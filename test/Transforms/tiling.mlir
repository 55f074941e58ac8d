// RUN: segops-opt %s --transform-interpreter --canonicalize --segops-flatten-modules -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// DEFINE: %{table} = --input='[[1,2,3],[4,5,6]]'
// RUN: segops-run %t.mlir --function=tiled %{table} --input='[1,0,-1]' | FileCheck %s --check-prefix=TILED
// RUN: segops-run %t.mlir --function=fused %{table} --input='[1,0,0,1]' | FileCheck %s --check-prefix=FUSED
// RUN: not segops-run %t.mlir --function=fused %{table} --input='[1,0,0,2]' 2>&1 | FileCheck %s --check-prefix=ERROR

// CHECK-LABEL: @tiled
// CHECK: scf.for
// CHECK: scf.for
// CHECK: segops.gather {{.*}} {mode = "wrap"}
// TILED{LITERAL}: [[4.0, 5.0, 6.0], [1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
func.func @tiled(%t: tensor<?x3xf32>, %i: tensor<?xi32>) -> tensor<?x3xf32> {
  %0 = segops.gather %t[%i] {mode = "wrap"} : tensor<?x3xf32>, tensor<?xi32> -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @fused
// CHECK: scf.forall
// CHECK: %[[ROWS:.*]] = segops.gather %arg0[%{{.*}}] : tensor<?x3xf32>, tensor<2xi32> -> tensor<2x3xf32>
// CHECK: linalg.square ins(%[[ROWS]]
// FUSED{LITERAL}: [[16.0, 25.0, 36.0], [1.0, 4.0, 9.0], [1.0, 4.0, 9.0], [16.0, 25.0, 36.0]]
// ERROR: error: index 2 is not in [0, 2)
func.func @fused(%t: tensor<?x3xf32>, %i: tensor<4xi32>) -> tensor<4x3xf32> {
  %0 = segops.gather %t[%i] : tensor<?x3xf32>, tensor<4xi32> -> tensor<4x3xf32>
  %empty = tensor.empty() : tensor<4x3xf32>
  %1 = linalg.square ins(%0 : tensor<4x3xf32>) outs(%empty : tensor<4x3xf32>) -> tensor<4x3xf32>
  return %1 : tensor<4x3xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %gathers = transform.structured.match ops{["segops.gather"]} in %root : (!op) -> !op
    %alone, %producer = transform.split_handle %gathers : (!op) -> (!op, !op)
    %tile, %loops:2 = transform.structured.tile_using_for %alone tile_sizes [2, 2] : (!op) -> (!op, !op, !op)
    %square = transform.structured.match ops{["linalg.square"]} in %root : (!op) -> !op
    %part, %loop = transform.structured.tile_using_forall %square tile_sizes [2] : (!op) -> (!op, !op)
    %fused, %new = transform.structured.fuse_into_containing_op %producer into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
