// RUN: segops-opt %s --segops-run-stage='stage=folded pipelines=builtin.module(canonicalize)' -o %t
// RUN: FileCheck %s --input-file=%t
// CHECK: module attributes {segops.stage = "folded"}
// CHECK: arith.constant 2

// A stage that has been reached is skipped, so the function stays.
// RUN: segops-opt %t --segops-run-stage='stage=folded pipelines=builtin.module(symbol-dce)' | FileCheck %s

// RUN: not segops-opt %t --segops-run-stage=stage=other 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: the module has been lowered to "folded", so it cannot be lowered to "other"

func.func private @two() -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  return %two : i32
}
