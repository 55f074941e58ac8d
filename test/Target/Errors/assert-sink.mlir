// RUN: segops-opt %s --segops-lower-errors=sink=assert | FileCheck %s
// RUN: segops-opt %s --segops-lower-errors=sink=assert --canonicalize --loop-invariant-code-motion | FileCheck %s --check-prefix=HOISTED

// CHECK-LABEL: @guarded
// CHECK: cf.assert %arg1, "? is not in [0, ?)"
// CHECK: %[[SAFE:.*]] = arith.select %arg1, %arg2, %c0
// CHECK: scf.if %arg1 -> (i64) {
// CHECK-NEXT: tensor.extract %arg0[%[[SAFE]]]

// HOISTED: scf.if %arg1 -> (i64) {
// HOISTED-NEXT: tensor.extract
// HOISTED: scf.for
// HOISTED-NEXT: cf.assert
func.func @guarded(%t: tensor<?xi64>, %ok: i1, %i: index, %n: index, %step: index, %start: i64) -> i64 {
  %0 = scf.for %k = %i to %n step %step iter_args(%sum = %start) -> i64 {
    %safe = segops_internal.check %ok, "{0:u} is not in [0, {1})"(%i, %n) forward(%i : index)
    %x = tensor.extract %t[%safe] : tensor<?xi64>
    %next = arith.addi %sum, %x : i64
    scf.yield %next : i64
  }
  return %0 : i64
}
