// A function for each op, after inputs to try it with. docs/ops.md shows what they give.

!Strings = tensor<?x!segops.string>

// Inputs: [[1,2],[3,4]] [1,1,0]
func.func @gather(%table: tensor<?x2xi32>, %ids: tensor<?xi32>) -> tensor<?x2xi32> {
  %r = segops.gather %table[%ids] : tensor<?x2xi32>, tensor<?xi32> -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// Inputs: [1,0,-1,1] 2
func.func @group(%ids: tensor<?xi32>, %n: index) -> (tensor<?xi64>, tensor<?xi64>) {
  %r:2 = segops.group %ids, %n : tensor<?xi32> -> tensor<?xi64>, tensor<?xi64>
  return %r#0, %r#1 : tensor<?xi64>, tensor<?xi64>
}

// Inputs: ["to","be","or"] [0,2,3]
func.func @grouped_join(%words: !Strings, %offsets: tensor<?xi64>) -> !Strings {
  %r = segops.grouped_join %words, %offsets {separator = " "} : !Strings, tensor<?xi64> -> !Strings
  return %r : !Strings
}

// Inputs: [[1,2],[3,4],[5,6]] [[[1],[0]],[[0],[10]]] [0,2,3]
func.func @grouped_matmul(%data: tensor<?x2xf32>, %matrices: tensor<?x2x1xf32>,
                          %offsets: tensor<?xi64>) -> tensor<?x1xf32> {
  %r = segops.grouped_matmul %data, %matrices, %offsets
      : tensor<?x2xf32>, tensor<?x2x1xf32>, tensor<?xi64> -> tensor<?x1xf32>
  return %r : tensor<?x1xf32>
}

// Inputs: [1,2,4] [0,2,2,3]
func.func @grouped_reduce(%data: tensor<?xf32>, %offsets: tensor<?xi64>) -> tensor<?xf32> {
  %r = segops.grouped_reduce sum %data, %offsets : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [5,5,5] [0,2,0] [1,9,3]
func.func @scatter_add(%ref: tensor<?xi32>, %at: tensor<?xi32>, %x: tensor<?xi32>)
    -> tensor<?xi32> {
  %r = segops.scatter_add %ref[%at], %x : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// Inputs: [5,5,5] [0,2,0] [1,9,3]
func.func @scatter_max(%ref: tensor<?xi32>, %at: tensor<?xi32>, %x: tensor<?xi32>)
    -> tensor<?xi32> {
  %r = segops.scatter_max %ref[%at], %x : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// Inputs: [5,5,5] [0,2,0] [1,9,3]
func.func @scatter_min(%ref: tensor<?xi32>, %at: tensor<?xi32>, %x: tensor<?xi32>)
    -> tensor<?xi32> {
  %r = segops.scatter_min %ref[%at], %x : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// Inputs: [5,5,5] [0,2,0] [1,9,3]
func.func @scatter_update(%ref: tensor<?xi32>, %at: tensor<?xi32>, %x: tensor<?xi32>)
    -> tensor<?xi32> {
  %r = segops.scatter_update %ref[%at], %x : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// Inputs: [[1,2],[3,4],[5,6]] [[[1],[0]],[[0],[10]]] [1,0,-1]
func.func @segment_matmul(%data: tensor<?x2xf32>, %matrices: tensor<?x2x1xf32>,
                          %ids: tensor<?xi32>) -> tensor<?x1xf32> {
  %r = segops.segment_matmul %data, %matrices, %ids
      : tensor<?x2xf32>, tensor<?x2x1xf32>, tensor<?xi32> -> tensor<?x1xf32>
  return %r : tensor<?x1xf32>
}

// Inputs: [[0,0],[0,1],[1,0]] [2,2,0] [2,2] 3 []
func.func @sparse_bincount(%at: tensor<?x2xi64>, %values: tensor<?xi32>, %shape: tensor<2xi64>,
    %size: index, %weights: tensor<?xi32>) -> tensor<?x?xi32> {
  %r = segops.sparse_bincount %at, %values, %shape, %size, %weights
      : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xi32> -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// Inputs: 0 [[4],[0],[3]] [7,8,9] [5]
func.func @sparse_split(%dim: index, %at: tensor<?x1xi64>, %values: tensor<?xi32>,
    %shape: tensor<1xi64>)
    -> (tensor<?x1xi64>, tensor<?x1xi64>, tensor<?xi32>, tensor<?xi32>, tensor<1xi64>, tensor<1xi64>) {
  %r:6 = segops.sparse_split %dim, %at, %values, %shape into 2
      : tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64> -> tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64>
  return %r#0, %r#1, %r#2, %r#3, %r#4, %r#5
      : tensor<?x1xi64>, tensor<?x1xi64>, tensor<?xi32>, tensor<?xi32>, tensor<1xi64>, tensor<1xi64>
}

// Inputs: [0,2,3] [104,105,33]
func.func @strings_from_offsets(%offsets: tensor<?xi64>, %bytes: tensor<?xi8>) -> !Strings {
  %r = segops.strings_from_offsets %offsets, %bytes : tensor<?xi64>, tensor<?xi8> -> !Strings
  return %r : !Strings
}

// Inputs: ["hi","!"]
func.func @strings_to_offsets(%words: !Strings) -> (tensor<?xi64>, tensor<?xi8>) {
  %r:2 = segops.strings_to_offsets %words : !Strings -> tensor<?xi64>, tensor<?xi8>
  return %r#0, %r#1 : tensor<?xi64>, tensor<?xi8>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_argmax(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xi64> {
  %r = segops.unsorted_segment_argmax %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xi64>
  return %r : tensor<?xi64>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_argmin(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xi64> {
  %r = segops.unsorted_segment_argmin %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xi64>
  return %r : tensor<?xi64>
}

// Inputs: ["a","b","c"] [0,1,0] 2
func.func @unsorted_segment_join(%words: !Strings, %ids: tensor<?xi32>, %n: index) -> !Strings {
  %r = segops.unsorted_segment_join %words, %ids, %n {separator = "-"}
      : !Strings, tensor<?xi32> -> !Strings
  return %r : !Strings
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_logsumexp(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_logsumexp %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_max(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_max %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_mean(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_mean %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_min(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_min %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_prod(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_prod %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_softmax(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_softmax %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_sqrt_n(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_sum(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_sum %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Inputs: [1,2,3,4] [0,2,0,-1] 3
func.func @unsorted_segment_var(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index)
    -> tensor<?xf32> {
  %r = segops.unsorted_segment_var %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}
