// RUN: mlir-opt %s --convert-math-to-llvm | FileCheck %s --check-prefix=FAULT
// FAULT: llvm.intr.exp(
// FAULT-NEXT: llvm.fsub

// RUN: segops-opt %s --segops-expm1-to-libm | FileCheck %s

// CHECK-LABEL: func @scalars
// CHECK: call @expm1f
// CHECK: math.sqrt
func.func @scalars(%x: f16) -> f16 {
  %0 = math.expm1 %x : f16
  %1 = math.sqrt %0 : f16
  return %1 : f16
}
