// The functions of PropertyTest.cpp. Between them they have every family of ops, every kind of
// element, and rows that are scalar, narrow, wide and of dynamic width.

func.func @sqrt_n(%data: tensor<?x19xf16>, %ids: tensor<?xi32>, %n: index) -> (tensor<?x19xf16>) {
  %r = "segops.unsorted_segment_sqrt_n"(%data, %ids, %n) : (tensor<?x19xf16>, tensor<?xi32>, index) -> (tensor<?x19xf16>)
  return %r : tensor<?x19xf16>
}

func.func @mean(%data: tensor<?xf32>, %ids: tensor<?xi64>, %n: index) -> (tensor<?xf32>) {
  %r = "segops.unsorted_segment_mean"(%data, %ids, %n) : (tensor<?xf32>, tensor<?xi64>, index) -> (tensor<?xf32>)
  return %r : tensor<?xf32>
}

func.func @sum(%data: tensor<?x?xcomplex<f32>>, %ids: tensor<?xui8>, %n: index) -> (tensor<?x?xcomplex<f32>>) {
  %r = "segops.unsorted_segment_sum"(%data, %ids, %n) : (tensor<?x?xcomplex<f32>>, tensor<?xui8>, index) -> (tensor<?x?xcomplex<f32>>)
  return %r : tensor<?x?xcomplex<f32>>
}

func.func @prod(%data: tensor<?x3xi16>, %ids: tensor<?xi8>, %n: index) -> (tensor<?x3xi16>) {
  %r = "segops.unsorted_segment_prod"(%data, %ids, %n) : (tensor<?x3xi16>, tensor<?xi8>, index) -> (tensor<?x3xi16>)
  return %r : tensor<?x3xi16>
}

func.func @min(%data: tensor<?x2xf64>, %ids: tensor<?xi32>, %n: index) -> (tensor<?x2xf64>) {
  %r = "segops.unsorted_segment_min"(%data, %ids, %n) : (tensor<?x2xf64>, tensor<?xi32>, index) -> (tensor<?x2xf64>)
  return %r : tensor<?x2xf64>
}

func.func @max(%data: tensor<?x?xbf16>, %ids: tensor<?xui64>, %n: index) -> (tensor<?x?xbf16>) {
  %r = "segops.unsorted_segment_max"(%data, %ids, %n) : (tensor<?x?xbf16>, tensor<?xui64>, index) -> (tensor<?x?xbf16>)
  return %r : tensor<?x?xbf16>
}

func.func @join(%data: tensor<?x!segops.string>, %ids: tensor<?xi32>, %n: index) -> (tensor<?x!segops.string>) {
  %r = "segops.unsorted_segment_join"(%data, %ids, %n) {separator = ", "} : (tensor<?x!segops.string>, tensor<?xi32>, index) -> (tensor<?x!segops.string>)
  return %r : tensor<?x!segops.string>
}

func.func @join_rows(%data: tensor<?x2x!segops.string>, %ids: tensor<?xi64>, %n: index) -> (tensor<?x2x!segops.string>) {
  %r = "segops.unsorted_segment_join"(%data, %ids, %n) {separator = ", "} : (tensor<?x2x!segops.string>, tensor<?xi64>, index) -> (tensor<?x2x!segops.string>)
  return %r : tensor<?x2x!segops.string>
}

func.func @scatter_min(%ref: tensor<?x?xf32>, %at: tensor<?xi32>, %updates: tensor<?x?xf32>) -> (tensor<?x?xf32>) {
  %r = "segops.scatter_min"(%ref, %at, %updates) : (tensor<?x?xf32>, tensor<?xi32>, tensor<?x?xf32>) -> (tensor<?x?xf32>)
  return %r : tensor<?x?xf32>
}

func.func @scatter_max(%ref: tensor<?xui8>, %at: tensor<?xi64>, %updates: tensor<?xui8>) -> (tensor<?xui8>) {
  %r = "segops.scatter_max"(%ref, %at, %updates) : (tensor<?xui8>, tensor<?xi64>, tensor<?xui8>) -> (tensor<?xui8>)
  return %r : tensor<?xui8>
}

func.func @scatter_add(%ref: tensor<?x9xi64>, %at: tensor<?xi32>, %updates: tensor<?x9xi64>) -> (tensor<?x9xi64>) {
  %r = "segops.scatter_add"(%ref, %at, %updates) : (tensor<?x9xi64>, tensor<?xi32>, tensor<?x9xi64>) -> (tensor<?x9xi64>)
  return %r : tensor<?x9xi64>
}

func.func @gather(%params: tensor<?x?xi8>, %at: tensor<?xi64>) -> (tensor<?x?xi8>) {
  %r = "segops.gather"(%params, %at) : (tensor<?x?xi8>, tensor<?xi64>) -> (tensor<?x?xi8>)
  return %r : tensor<?x?xi8>
}

func.func @pool(%table: tensor<?x32xf32>, %at: tensor<?xi32>, %ids: tensor<?xi64>, %n: index) -> (tensor<?x32xf32>) {
  %rows = "segops.gather"(%table, %at) : (tensor<?x32xf32>, tensor<?xi32>) -> (tensor<?x32xf32>)
  %r = "segops.unsorted_segment_sum"(%rows, %ids, %n) : (tensor<?x32xf32>, tensor<?xi64>, index) -> (tensor<?x32xf32>)
  return %r : tensor<?x32xf32>
}

func.func @argmax(%data: tensor<?x?xf32>, %ids: tensor<?xi16>, %n: index) -> tensor<?x?xi64> {
  %r = segops.unsorted_segment_argmax %data, %ids, %n : tensor<?x?xf32>, tensor<?xi16> -> tensor<?x?xi64>
  return %r : tensor<?x?xi64>
}

// The two reductions share a grouping.
func.func @range(%data: tensor<?x17xi32>, %ids: tensor<?xi64>, %n: index) -> (tensor<?x17xi32>, tensor<?x17xi32>) {
  %min = segops.unsorted_segment_min %data, %ids, %n : tensor<?x17xi32>, tensor<?xi64> -> tensor<?x17xi32>
  %max = segops.unsorted_segment_max %data, %ids, %n {fill_value = 0 : i32} : tensor<?x17xi32>, tensor<?xi64> -> tensor<?x17xi32>
  return %min, %max : tensor<?x17xi32>, tensor<?x17xi32>
}

func.func @scatter_update(%ref: tensor<?x?xf16>, %at: tensor<?xi64>, %updates: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %r = segops.scatter_update %ref[%at], %updates {mode = "wrap"} : tensor<?x?xf16>, tensor<?xi64>, tensor<?x?xf16> -> tensor<?x?xf16>
  return %r : tensor<?x?xf16>
}

func.func @grouped_sum(%data: tensor<?x?xf32>, %offsets: tensor<?xi64>, %order: tensor<?xi32>) -> tensor<?x?xf32> {
  %r = segops.grouped_reduce sum %data, %offsets, %order : tensor<?x?xf32>, tensor<?xi64>, tensor<?xi32> -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// Back ends round a softmax differently, so this gives only where it is NaN.
func.func @grouped_softmax(%data: tensor<?x2xf32>, %offsets: tensor<?xui32>, %order: tensor<?xi64>) -> tensor<?x2xi1> {
  %weights = segops.grouped_reduce softmax %data, %offsets, %order : tensor<?x2xf32>, tensor<?xui32>, tensor<?xi64> -> tensor<?x2xf32>
  %r = arith.cmpf uno, %weights, %weights : tensor<?x2xf32>
  return %r : tensor<?x2xi1>
}

func.func @grouped_join(%words: tensor<?x!segops.string>, %offsets: tensor<?xi32>, %order: tensor<?xi64>) -> tensor<?x!segops.string> {
  %r = segops.grouped_join %words, %offsets, %order {separator = ", "} : tensor<?x!segops.string>, tensor<?xi32>, tensor<?xi64> -> tensor<?x!segops.string>
  return %r : tensor<?x!segops.string>
}

func.func @count(%indices: tensor<?x?xi64>, %values: tensor<?xi32>, %shape: tensor<?xi64>, %size: index, %weights: tensor<?xf32>) -> (tensor<?x?xf32>) {
  %r = "segops.sparse_bincount"(%indices, %values, %shape, %size, %weights) : (tensor<?x?xi64>, tensor<?xi32>, tensor<?xi64>, index, tensor<?xf32>) -> (tensor<?x?xf32>)
  return %r : tensor<?x?xf32>
}

func.func @mark(%indices: tensor<?x1xi64>, %values: tensor<?xi32>, %shape: tensor<1xi64>, %size: index, %weights: tensor<?xi64>) -> (tensor<?xi64>) {
  %r = "segops.sparse_bincount"(%indices, %values, %shape, %size, %weights) {binary_output = true} : (tensor<?x1xi64>, tensor<?xi32>, tensor<1xi64>, index, tensor<?xi64>) -> (tensor<?xi64>)
  return %r : tensor<?xi64>
}

func.func @split(%dim: index, %indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>) -> (tensor<?x2xi64>, tensor<?x2xi64>, tensor<?x2xi64>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) {
  %r:9 = "segops.sparse_split"(%dim, %indices, %values, %shape) {num_split = 3} : (index, tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>) -> (tensor<?x2xi64>, tensor<?x2xi64>, tensor<?x2xi64>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>)
  return %r#0, %r#1, %r#2, %r#3, %r#4, %r#5, %r#6, %r#7, %r#8 : tensor<?x2xi64>, tensor<?x2xi64>, tensor<?x2xi64>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>
}

func.func @split_strings(%dim: index, %indices: tensor<?x?xi64>, %values: tensor<?x!segops.string>, %shape: tensor<?xi64>) -> (tensor<?x?xi64>, tensor<?x?xi64>, tensor<?x!segops.string>, tensor<?x!segops.string>, tensor<?xi64>, tensor<?xi64>) {
  %r:6 = "segops.sparse_split"(%dim, %indices, %values, %shape) {num_split = 2} : (index, tensor<?x?xi64>, tensor<?x!segops.string>, tensor<?xi64>) -> (tensor<?x?xi64>, tensor<?x?xi64>, tensor<?x!segops.string>, tensor<?x!segops.string>, tensor<?xi64>, tensor<?xi64>)
  return %r#0, %r#1, %r#2, %r#3, %r#4, %r#5 : tensor<?x?xi64>, tensor<?x?xi64>, tensor<?x!segops.string>, tensor<?x!segops.string>, tensor<?xi64>, tensor<?xi64>
}

// One product moves to the table, one runs on tiles, and one has a matrix for each kind of item.
!Rows = tensor<?x32xf32>
func.func @layer(%table: !Rows {segops.expected_sizes = array<i64: 10, 32>},
    %at: tensor<?xi32> {segops.expected_sizes = array<i64: 100>}, %ids: tensor<?xi64>, %n: index) -> !Rows {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %ones = arith.constant dense<1.0> : tensor<32x32xf32>
  %means = arith.constant dense<0.03125> : tensor<32x32xf32>
  %kinds = arith.constant dense<0.03125> : tensor<3x32x32xf32>
  %count = tensor.dim %at, %c0 : tensor<?xi32>
  %blank = tensor.empty(%count) : !Rows
  %zeros = linalg.fill ins(%zero : f32) outs(%blank : !Rows) -> !Rows
  %rows = segops.gather %table[%at] : !Rows, tensor<?xi32> -> !Rows
  %0 = linalg.matmul ins(%rows, %ones : !Rows, tensor<32x32xf32>) outs(%zeros : !Rows) -> !Rows
  %1 = linalg.abs ins(%0 : !Rows) outs(%blank : !Rows) -> !Rows
  %2 = linalg.matmul ins(%1, %means : !Rows, tensor<32x32xf32>) outs(%zeros : !Rows) -> !Rows
  %own = segops.gather %kinds[%at] {mode = "clamp"} : tensor<3x32x32xf32>, tensor<?xi32> -> tensor<?x32x32xf32>
  %3 = linalg.batch_vecmat ins(%2, %own : !Rows, tensor<?x32x32xf32>) outs(%zeros : !Rows) -> !Rows
  %r = segops.unsorted_segment_sum %3, %ids, %n : !Rows, tensor<?xi64> -> !Rows
  return %r : !Rows
}
