// An imported scatter, for PropertyTest.cpp.

func.func @windows(%ref: tensor<?x5xi32>, %at: tensor<?xi64>, %updates: tensor<?x5xi32>) -> tensor<?x5xi32> {
  %0 = "stablehlo.scatter"(%ref, %at, %updates) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
      index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    %difference = "stablehlo.subtract"(%new, %old) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "stablehlo.return"(%difference) : (tensor<i32>) -> ()
  }) : (tensor<?x5xi32>, tensor<?xi64>, tensor<?x5xi32>) -> tensor<?x5xi32>
  return %0 : tensor<?x5xi32>
}
