// RUN: mlir-opt %s --arith-expand=include-bf16=true | FileCheck %s --check-prefix=FAULT
// FAULT: arith.extf %{{.*}} : bf16 to f64
// FAULT: arith.truncf %{{.*}} : f64 to bf16

// RUN: segops-opt %s --segops-expand-bf16 | FileCheck %s --implicit-check-not=bf16

// CHECK-LABEL: @bits(%arg0: memref<?xi16>, %arg1: index, %arg2: f64) -> (f64, i16, i16)
// CHECK: arith.shli
// CHECK: arith.extf %{{.*}} : f32 to f64
// CHECK: arith.truncf %arg2 : f64 to f32
// CHECK: arith.constant 16256 : i16
func.func @bits(%m: memref<?xbf16>, %i: index, %wide: f64) -> (f64, bf16, bf16) {
  %x = memref.load %m[%i] : memref<?xbf16>
  %0 = arith.extf %x : bf16 to f64
  %1 = arith.truncf %wide : f64 to bf16
  %one = arith.constant 1.0 : bf16
  return %0, %1, %one : f64, bf16, bf16
}
