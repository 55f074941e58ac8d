// RUN: segops-opt %s --allow-unregistered-dialect --segops-prepare -o %t
// RUN: FileCheck %s --implicit-check-not=segops.host --implicit-check-not=tensor.bitcast < %t
// RUN: segops-opt %t --allow-unregistered-dialect --segops-prepare | diff %t -

!rows = tensor<?x16xf32>
!ids = tensor<?xi32>

// The ops on both sides fuse. What has nothing to do with them is not even folded.
// CHECK-LABEL: @fuses
// CHECK: arith.addi %arg2, %c0
// CHECK-NOT: linalg.{{exp|sqrt}}
// CHECK: %[[POOLED:.*]] = segops_internal.keyed_reduce {{.*}} fused
// CHECK: math.exp
// CHECK: finish
// CHECK: math.sqrt
// CHECK: "host.all_reduce"(%[[POOLED]])
// CHECK-NEXT: linalg.abs
func.func @fuses(%t: !rows, %i: !ids, %n: index, %a: !rows, %b: !rows) -> !rows {
  %c0 = arith.constant 0 : index
  %count = arith.addi %n, %c0 : index
  %0 = segops.gather %t[%i] : !rows, !ids -> !rows
  %1 = linalg.exp ins(%0 : !rows) outs(%a : !rows) -> !rows
  %2 = segops.unsorted_segment_sum %1, %i, %count : !rows, !ids -> !rows
  %3 = linalg.sqrt ins(%2 : !rows) outs(%b : !rows) -> !rows
  %4 = "host.all_reduce"(%3) : (!rows) -> !rows
  %5 = linalg.abs ins(%4 : !rows) outs(%4 : !rows) -> !rows
  return %5 : !rows
}

// CHECK-LABEL: @unsigned(%arg0: tensor<?xui8>, {{.*}}) -> tensor<?xui8>
// CHECK: segops_internal.sign_cast %arg0 : tensor<?xui8> to tensor<?xi8>
// CHECK: arith.maxui
// CHECK: segops_internal.sign_cast %{{.*}} : tensor<?xi8> to tensor<?xui8>
func.func @unsigned(%d: tensor<?xui8>, %i: !ids, %n: index) -> tensor<?xui8> {
  %0 = segops.unsorted_segment_max %d, %i, %n : tensor<?xui8>, !ids -> tensor<?xui8>
  return %0 : tensor<?xui8>
}

// CHECK-LABEL: @dead
// CHECK-NOT: {{keyed_reduce|arith.addf|tensor.empty}}
// CHECK-COUNT-2: "segment id {0} is not below
// CHECK-NOT: {{keyed_reduce|arith.addf|tensor.empty}}
// CHECK: return
func.func @dead(%d: tensor<?x4xf32>, %i: !ids, %j: !ids, %n: index) {
  %0 = segops.unsorted_segment_sum %d, %i, %n : tensor<?x4xf32>, !ids -> tensor<?x4xf32>
  %1 = segops.unsorted_segment_mean %0, %j, %n : tensor<?x4xf32>, !ids -> tensor<?x4xf32>
  return
}

// The two gathers merge, and each reduction still reads the table itself.
// CHECK-LABEL: @equal_gathers
// CHECK-NOT: map_items
// CHECK: keyed_reduce {{.*}} fused
// CHECK: keyed_reduce {{.*}} fused
func.func @equal_gathers(%t: tensor<?x4xf32>, %i: !ids, %j: !ids, %n: index) -> (tensor<?x4xf32>, tensor<?x4xf32>) {
  %0 = segops.gather %t[%i] : tensor<?x4xf32>, !ids -> tensor<?x4xf32>
  %1 = segops.unsorted_segment_sum %0, %j, %n : tensor<?x4xf32>, !ids -> tensor<?x4xf32>
  %2 = segops.gather %t[%i] : tensor<?x4xf32>, !ids -> tensor<?x4xf32>
  %3 = segops.unsorted_segment_max %2, %j, %n : tensor<?x4xf32>, !ids -> tensor<?x4xf32>
  return %1, %3 : tensor<?x4xf32>, tensor<?x4xf32>
}

// CHECK-LABEL: @gather_alone
// CHECK: segops_internal.map_items {{.*}}[scalar 1, zero]
// CHECK: arith.negf
// CHECK-NOT: {{map_items|linalg.generic}}
func.func @gather_alone(%t: tensor<?xf32>, %i: !ids, %init: tensor<?xf32>) -> tensor<?xf32> {
  %0 = segops.gather %t[%i] : tensor<?xf32>, !ids -> tensor<?xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%0 : tensor<?xf32>) outs(%init : tensor<?xf32>) {
  ^bb0(%x: f32, %old: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  } -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// Where strings end is a view at an offset, which stock passes would copy by a call to their runtime.
// CHECK-LABEL: @strings
// CHECK: segops_internal.copy_spans
// CHECK: %[[ENDS:.*]] = linalg.copy
// CHECK: return %{{.*}}, %[[ENDS]], %{{.*}} : tensor<?xindex>, tensor<?xindex>, tensor<?xi8>
func.func @strings(%s: tensor<?x!segops.string>, %i: !ids, %n: index) -> tensor<?x!segops.string> {
  %0 = segops.unsorted_segment_join %s, %i, %n : tensor<?x!segops.string>, !ids -> tensor<?x!segops.string>
  return %0 : tensor<?x!segops.string>
}
