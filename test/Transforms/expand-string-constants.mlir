// RUN: segops-opt %s --segops-expand-string-constants | FileCheck %s

// CHECK-LABEL: @words
// CHECK: arith.constant dense<[0, 2, 2, 3]> : tensor<4xindex>
// CHECK: arith.constant dense<[97, 98, 99]> : tensor<3xi8>
// CHECK: segops_internal.from_offsets {{.*}} -> tensor<1x3x!segops.string>
func.func @words() -> tensor<1x3x!segops.string> {
  %0 = arith.constant dense<[["ab", "", "c"]]> : tensor<1x3x!segops.string>
  return %0 : tensor<1x3x!segops.string>
}

// CHECK-LABEL: @splat
// CHECK: arith.constant dense<[0, 2, 4]> : tensor<3xindex>
func.func @splat() -> tensor<2x!segops.string> {
  %0 = arith.constant dense<"ab"> : tensor<2x!segops.string>
  return %0 : tensor<2x!segops.string>
}
