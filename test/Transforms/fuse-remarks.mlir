// RUN: segops-opt %s --segops-prepare --remarks-filter=fusion -o %t 2>&1 | FileCheck %s

!rows = tensor<?x4xf32>
!ids = tensor<?xi32>

func.func @several_readers(%x: !rows, %ids: !ids, %n: index) -> (!rows, !rows) {
  // CHECK: :[[#@LINE+1]]:8: remark: [Missed] NotFused {{.*}}it has several readers
  %0 = linalg.exp ins(%x : !rows) outs(%x : !rows) -> !rows
  %1 = segops.unsorted_segment_sum %0, %ids, %n : !rows, !ids -> !rows
  return %0, %1 : !rows, !rows
}

func.func @computed_table(%x: !rows, %ids: !ids, %n: index) -> !rows {
  // CHECK: :[[#@LINE+1]]:8: remark: {{.*}}its rows are gathered
  %0 = linalg.exp ins(%x : !rows) outs(%x : !rows) -> !rows
  %1 = segops.gather %0[%ids] : !rows, !ids -> !rows
  %2 = segops.unsorted_segment_sum %1, %ids, %n : !rows, !ids -> !rows
  return %2 : !rows
}

func.func @updated(%ref: !rows, %from: !ids, %to: !ids) -> !rows {
  // CHECK: :[[#@LINE+1]]:8: remark: {{.*}}it reads what is updated in place
  %0 = segops.gather %ref[%from] : !rows, !ids -> !rows
  %1 = segops.scatter_min %ref[%to], %0 : !rows, !ids, !rows -> !rows
  return %1 : !rows
}
