// The forward function refuses what the function itself does.
// RUN: segops-opt %s --segops-differentiate -o %t.mlir
// RUN: not segops-run %t.mlir --function=main_forward --input='[1,2]' --input='[0,2]' --input='[1,1]' 2>&1 | FileCheck %s
// CHECK: error: order names row 1 2 times, but softmax allows one

func.func @main(%x: tensor<?xf32>, %offsets: tensor<?xi64>, %order: tensor<?xi64>) -> tensor<?xf32> {
  %0 = segops.grouped_reduce softmax %x, %offsets, %order
      : tensor<?xf32>, tensor<?xi64>, tensor<?xi64> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
