// A gradient, for PropertyTest.cpp, which differentiates @pool.

!Rows = tensor<?x8xf32>

func.func @pool(%table: !Rows, %at: tensor<?xi32>, %ids: tensor<?xi64>, %n: index) -> !Rows {
  %rows = segops.gather %table[%at] : !Rows, tensor<?xi32> -> !Rows
  %sums = segops.unsorted_segment_sum %rows, %ids, %n : !Rows, tensor<?xi64> -> !Rows
  return %sums : !Rows
}

func.func private @pool_backward(!Rows, tensor<?xi32>, tensor<?xi64>, index, !Rows, !Rows) -> !Rows

func.func @slope(%table: !Rows, %at: tensor<?xi32>, %ids: tensor<?xi64>, %n: index) -> !Rows {
  %sums = call @pool(%table, %at, %ids, %n) : (!Rows, tensor<?xi32>, tensor<?xi64>, index) -> !Rows
  %first = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %count = tensor.dim %sums, %first : !Rows
  %ones = tensor.splat %one[%count] : !Rows
  %slope = call @pool_backward(%table, %at, %ids, %n, %sums, %ones)
      : (!Rows, tensor<?xi32>, tensor<?xi64>, index, !Rows, !Rows) -> !Rows
  return %slope : !Rows
}
