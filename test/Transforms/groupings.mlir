// RUN: segops-opt %s --segops-decompose --segops-simplify | FileCheck %s

!x = tensor<?xf32>
!positions = tensor<?xi64>

// What `group` makes is trusted. Only data with fewer rows than ids needs a look at the order.
// CHECK-LABEL: @grouped_here
// CHECK-NOT: "offsets {{starts|ends|decreases}}
// CHECK: scf.if
// CHECK: "order names row
// CHECK-NOT: "offsets {{starts|ends|decreases}}
// RUN: %run --function=grouped_here --input='[1,2]' --input='[0,1,1]' --input=2 | FileCheck %s --check-prefix=SHORT
// SHORT: error: order names row 2, but data has 2 rows
func.func @grouped_here(%x: !x, %ids: tensor<?xi32>, %n: index) -> !x {
  %offsets, %order = segops.group %ids, %n : tensor<?xi32> -> !positions, !positions
  %0 = segops.grouped_reduce sum %x, %offsets, %order : !x, !positions, !positions -> !x
  return %0 : !x
}

// CHECK-LABEL: @checked_once
// CHECK: "offsets decreases
// CHECK-NOT: "offsets decreases
// RUN: %run --function=checked_once --input='[1,2]' --input='[3]' --input='[0,2]' | FileCheck %s --check-prefix=OTHER
// OTHER: :[[#@LINE+3]]:8: error: offsets ends with 2, but data has 1 rows
func.func @checked_once(%x: !x, %y: !x, %offsets: !positions) -> (!x, !x) {
  %0 = segops.grouped_reduce sum %x, %offsets : !x, !positions -> !x
  %1 = segops.grouped_reduce max %y, %offsets : !x, !positions -> !x
  return %0, %1 : !x, !x
}

// A check in a branch says nothing of what follows the branch.
// CHECK-LABEL: @checked_in_a_branch
// CHECK-COUNT-2: "offsets decreases
func.func @checked_in_a_branch(%x: !x, %offsets: !positions, %sums: i1) -> !x {
  %0 = scf.if %sums -> !x {
    %sum = segops.grouped_reduce sum %x, %offsets : !x, !positions -> !x
    scf.yield %sum : !x
  } else {
    scf.yield %x : !x
  }
  %1 = segops.grouped_reduce max %0, %offsets : !x, !positions -> !x
  return %1 : !x
}
