// RUN: %bufferize --segops-select-strategies --canonicalize | FileCheck %s
// RUN: not %bufferize --segops-select-strategies=strategy=quick 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: there is no strategy 'quick'

// CHECK-LABEL: func.func @any_size
// CHECK: call @segops.empty(
// CHECK: call @segops.small(
// CHECK: call @segops.sorted(
// CHECK: call @"segops.wide-rows"(
// CHECK: call @"segops.few-keys"(
// CHECK-NOT: call
// CHECK: return
func.func @any_size(%data: tensor<?x64xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x64xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  return %0 : tensor<?x64xf32>
}

// Static shapes leave only the strategy that they allow.
// CHECK-LABEL: func.func @small
// CHECK-NOT: {{call|scf.if}}
// CHECK: call @segops.small
// CHECK-NEXT: return
func.func @small(%data: tensor<9x2xf32>, %ids: tensor<9xi32>) -> tensor<4x2xf32> {
  %n = arith.constant 4 : index
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<9x2xf32>, tensor<9xi32> -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}
