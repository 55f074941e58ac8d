// Indices that are constant, or computed from nothing, are still checked one by one.

// RUN: %run --input='[5,6,7]' | FileCheck %s
// RUN: segops-run %s --target=cuda-emulated --input='[5,6,7]' | FileCheck %s
// CHECK: tensor<1xf32> [6.0]
// CHECK-NEXT: tensor<3xf32> [5.0, 6.0, 7.0]
// CHECK-NEXT: tensor<2xf32> [7.0, 7.0]

// RUN: %run --input='[5]' | FileCheck %s --check-prefix=ONE
// RUN: not segops-run %s --target=cuda-emulated --input='[5]' 2>&1 | FileCheck %s --check-prefix=ONE
// ONE: error: index 1 is not in [-1, 1)

// RUN: %run --input='[5,6]' | FileCheck %s --check-prefix=TWO
// RUN: not segops-run %s --target=cuda-emulated --input='[5,6]' 2>&1 | FileCheck %s --check-prefix=TWO
// TWO: error: index 2 is not in [0, 2)
func.func @main(%x: tensor<?xf32>) -> (tensor<1xf32>, tensor<3xf32>, tensor<2xf32>) {
  %one = arith.constant dense<1> : tensor<1xi64>
  %0 = segops.gather %x[%one] {mode = "wrap"} : tensor<?xf32>, tensor<1xi64> -> tensor<1xf32>
  %empty = tensor.empty() : tensor<3xindex>
  %iota = linalg.map outs(%empty : tensor<3xindex>) (%out: index) {
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  %1 = segops.gather %x[%iota] : tensor<?xf32>, tensor<3xindex> -> tensor<3xf32>
  %twos = arith.constant dense<2> : tensor<2xi32>
  %2 = segops.gather %x[%twos] : tensor<?xf32>, tensor<2xi32> -> tensor<2xf32>
  return %0, %1, %2 : tensor<1xf32>, tensor<3xf32>, tensor<2xf32>
}
