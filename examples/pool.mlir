// Pools the rows of each segment:
//   segops-run examples/pool.mlir --input='[[1,2],[3,4],[5,6]]' --input='[1,-1,0]' --input=2
func.func @main(%data: tensor<?x?xf32>, %ids: tensor<?xi32>, %n: index) -> tensor<?x?xf32> {
  %pooled = segops.unsorted_segment_sqrt_n %data, %ids, %n
      : tensor<?x?xf32>, tensor<?xi32> -> tensor<?x?xf32>
  return %pooled : tensor<?x?xf32>
}
