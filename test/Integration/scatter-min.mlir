// A NaN update is skipped, a NaN in ref stays, a zero keeps its sign, and a
// subnormal is exact.
// RUN: %run --input='[5,"nan",0.0,1,7]' --input='[0,0,1,2,3,0]' --input='[3,"nan",1,-0.0,1e-45,4]' | FileCheck %s
// CHECK: tensor<5xf32> [3.0, nan, 0.0, 1e-45, 7.0]
func.func @main(%ref: tensor<?xf32>, %indices: tensor<?xi32>, %updates: tensor<?xf32>) -> tensor<?xf32> {
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<?xf32>, tensor<?xi32>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// RUN: %run --function=unsigned --input='[[200,3],[255,255]]' --input='[0]' --input=100 | FileCheck %s --check-prefix=UNSIGNED
// UNSIGNED: tensor<2x2xui8> {{\[}}[100, 3], [255, 255]]
func.func @unsigned(%ref: tensor<?x?xui8>, %indices: tensor<?xi64>, %update: tensor<ui8>) -> tensor<?x?xui8> {
  %0 = segops.scatter_min %ref[%indices], %update : tensor<?x?xui8>, tensor<?xi64>, tensor<ui8> -> tensor<?x?xui8>
  return %0 : tensor<?x?xui8>
}

// RUN: %run --function=keeps_old --input='[5,6]' --input='[1]' --input='[2]' | FileCheck %s --check-prefix=OLD
// OLD: tensor<2xi32> [5, 2]
// OLD: tensor<2xi32> [5, 6]
func.func @keeps_old(%ref: tensor<?xi32>, %indices: tensor<?xi32>, %updates: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %0, %ref : tensor<?xi32>, tensor<?xi32>
}

// The updates and the indices are the destination: they are read as they were.
// RUN: %run --function=onto_itself --input='[1,2,3,0]' | FileCheck %s --check-prefix=SELF
// SELF: tensor<4xi32> [0, 1, 2, 0]
// RUN: %run --function=onto_itself --input='[3,0,3,2]' | FileCheck %s --check-prefix=SELF2
// SELF2: tensor<4xi32> [0, 0, 2, 2]
func.func @onto_itself(%ref: tensor<?xi32>) -> tensor<?xi32> {
  %0 = segops.scatter_min %ref[%ref], %ref : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// RUN: %run --function=into_strided_slice --input='[[9,9,9,9],[9,9,9,9],[9,9,9,9]]' --input='[1,1]' --input='[[1,8],[4,2]]' | FileCheck %s --check-prefix=SLICE
// SLICE: tensor<3x4xf32> {{\[}}[9.0, 9.0, 9.0, 9.0], [9.0, 9.0, 9.0, 9.0], [9.0, 1.0, 9.0, 2.0]]
func.func @into_strided_slice(%all: tensor<3x4xf32>, %indices: tensor<?xi32>, %updates: tensor<?x2xf32>) -> tensor<3x4xf32> {
  %copy = arith.addf %all, %all : tensor<3x4xf32>
  %own = arith.subf %copy, %all : tensor<3x4xf32>
  %ref = tensor.extract_slice %own[1, 1] [2, 2] [1, 2] : tensor<3x4xf32> to tensor<2x2xf32>
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<2x2xf32>, tensor<?xi32>, tensor<?x2xf32> -> tensor<2x2xf32>
  %1 = tensor.insert_slice %0 into %own[1, 1] [2, 2] [1, 2] : tensor<2x2xf32> into tensor<3x4xf32>
  return %1 : tensor<3x4xf32>
}

// RUN: %run --function=into_constant --input='[0]' --input='[1]' | FileCheck %s --check-prefix=CONSTANT
// CONSTANT: tensor<2xi32> [1, 7]
// CONSTANT: tensor<2xi32> [7, 7]
func.func @into_constant(%indices: tensor<?xi32>, %updates: tensor<?xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %ref = arith.constant dense<7> : tensor<2xi32>
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<2xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<2xi32>
  return %0, %ref : tensor<2xi32>, tensor<2xi32>
}

// Reading ref between the updates of a loop does not cost a copy of it.
// RUN: %run --function=chase --input='[2,0,7,1]' --input=3 | FileCheck %s --check-prefix=CHASE
// CHASE: tensor<4xi64> [0, 0, 0, 1]
// RUN: segops-opt %s --segops-to-cpu-loops | FileCheck %s --check-prefix=IN-PLACE
// IN-PLACE-LABEL: func.func @chase
// IN-PLACE-NOT: memref.alloc(%dim{{.*}}) {{.*}}xi64>
// IN-PLACE: segops_internal.publish %arg0 to %c0
func.func @chase(%ref: tensor<?xi64>, %times: index) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0> : tensor<i64>
  %0 = scf.for %i = %c0 to %times step %c1 iter_args(%x = %ref) -> tensor<?xi64> {
    %first = tensor.extract %x[%c0] : tensor<?xi64>
    %next = arith.index_cast %i : index to i64
    %at = arith.minsi %first, %next : i64
    %both = tensor.from_elements %at, %next : tensor<2xi64>
    %y = segops.scatter_min %x[%both], %zero : tensor<?xi64>, tensor<2xi64>, tensor<i64> -> tensor<?xi64>
    scf.yield %y : tensor<?xi64>
  }
  return %0 : tensor<?xi64>
}
