// RUN: segops-opt %s --segops-define-entry-points --segops-decompose=group-spans=true | segops-opt | FileCheck %s

// CHECK-LABEL: @words
// CHECK-NOT: segops_internal.group_by
// CHECK: segops_internal.group_spans
// CHECK:   segops_internal.check
// CHECK: {separator = " "}
func.func @words(%words: tensor<?x!segops.string>, %ids: tensor<?xi32>, %n: index) -> tensor<?x!segops.string> {
  %0 = "segops.unsorted_segment_join"(%words, %ids, %n) {separator = " "} : (tensor<?x!segops.string>, tensor<?xi32>, index) -> tensor<?x!segops.string>
  return %0 : tensor<?x!segops.string>
}

// CHECK-LABEL: @rows
// CHECK-NOT: segops_internal.group_spans
// CHECK: segops_internal.group_by
func.func @rows(%words: tensor<?x2x!segops.string>, %ids: tensor<?xi32>, %n: index) -> tensor<?x2x!segops.string> {
  %0 = "segops.unsorted_segment_join"(%words, %ids, %n) : (tensor<?x2x!segops.string>, tensor<?xi32>, index) -> tensor<?x2x!segops.string>
  return %0 : tensor<?x2x!segops.string>
}
