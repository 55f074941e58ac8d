// The program of docs/tutorial.md: it looks up rows of a table, and pools those of each bag.
!Rows = tensor<?x4xf32>

func.func @main(%table: !Rows, %words: tensor<?xi32>, %bags: tensor<?xi32>, %count: index) -> !Rows {
  %rows = segops.gather %table[%words] : !Rows, tensor<?xi32> -> !Rows
  %pooled = segops.unsorted_segment_sqrt_n %rows, %bags, %count : !Rows, tensor<?xi32> -> !Rows
  return %pooled : !Rows
}
