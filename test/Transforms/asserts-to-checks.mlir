// RUN: segops-opt %s --segops-asserts-to-checks | FileCheck %s

// CHECK-LABEL: @comparisons
// CHECK: segops_internal.check %{{.*}}, "odd (needs {0} < {1}, {2} != {3})"(%arg0, %arg1, %arg1, %arg0)
// CHECK: segops_internal.check %arg2, "opaque"()
func.func @comparisons(%a: index, %b: index, %flag: i1) {
  %less = arith.cmpi ult, %a, %b : index
  %differ = index.cmp ne(%b, %a)
  %both = arith.andi %less, %differ : i1
  cf.assert %both, "odd"
  cf.assert %flag, "opaque"
  return
}
