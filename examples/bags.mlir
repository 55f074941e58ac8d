// The program of docs/tutorial.md: it looks up rows of a table, and adds up those of each bag.
!Rows = tensor<?x4xf32>

func.func @main(%table: !Rows, %words: tensor<?xi32>, %bags: tensor<?xi32>, %count: index) -> !Rows {
  %rows = segops.gather %table[%words] : !Rows, tensor<?xi32> -> !Rows
  %sums = segops.unsorted_segment_sum %rows, %bags, %count : !Rows, tensor<?xi32> -> !Rows
  return %sums : !Rows
}
