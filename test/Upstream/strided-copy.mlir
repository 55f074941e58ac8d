// RUN: mlir-opt %s --finalize-memref-to-llvm | FileCheck %s --check-prefix=FAULT
// FAULT: llvm.call @memrefCopy

// RUN: segops-opt %s --segops-linalg-to-cpu | FileCheck %s --implicit-check-not=memref.copy
// CHECK: memref.load %arg0
// CHECK: memref.store %{{.*}}, %arg1

func.func @strided(%from: memref<4xf32, strided<[2]>>, %to: memref<4xf32>) {
  memref.copy %from, %to : memref<4xf32, strided<[2]>> to memref<4xf32>
  return
}
