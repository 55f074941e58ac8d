// The row loops are vector code on any host, for static and for dynamic widths.

// RUN: segops-run %s --function=sum --print-llvm --input='[]' --input='[]' --input=0 | FileCheck %s --check-prefix=SUM
// SUM-DAG: fadd <{{[0-9]+}} x float>
// SUM-DAG: fdiv <{{[0-9]+}} x float>
// SUM-DAG: @llvm.prefetch
func.func @sum(%data: tensor<?x?xf16>, %ids: tensor<?xi32>, %n: index) -> tensor<?x?xf16> {
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x?xf16>, tensor<?xi32> -> tensor<?x?xf16>
  return %0 : tensor<?x?xf16>
}

// RUN: segops-run %s --function=min --print-llvm --input='[]' --input='[]' --input='[]' | FileCheck %s --check-prefix=MIN
// Items, sorted entries, the merge of pieces and its commit.
// MIN-COUNT-4: fcmp olt <{{[0-9]+}} x float>
func.func @min(%ref: tensor<?x64xf32>, %at: tensor<?xi32>, %updates: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %0 = segops.scatter_min %ref[%at], %updates : tensor<?x64xf32>, tensor<?xi32>, tensor<?x64xf32> -> tensor<?x64xf32>
  return %0 : tensor<?x64xf32>
}

// LLVM alone would unroll a row this short into scalars.
// RUN: segops-run %s --function=short --print-llvm --input='[]' --input='[]' --input=0 | FileCheck %s --check-prefix=SHORT --implicit-check-not="fadd float"
// SHORT: fadd <{{[0-9]+}} x float>
func.func @short(%data: tensor<?x24xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x24xf32> {
  %0 = segops.unsorted_segment_sum %data, %ids, %n : tensor<?x24xf32>, tensor<?xi32> -> tensor<?x24xf32>
  return %0 : tensor<?x24xf32>
}
