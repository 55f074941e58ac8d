// RUN: segops-opt %s --split-input-file --verify-diagnostics

func.func @f(%data: tensor<?xi32>, %ids: tensor<?xi32>, %n: index) {
  // expected-error @+1 {{must be `data`, a ranked tensor of f16, bf16, f32, f64, complex<f32> or complex<f64>, but got 'tensor<?xi32>'}}
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return
}

// -----

func.func @f(%data: tensor<?xf32>, %ids: tensor<?xf32>, %n: index) {
  // expected-error @+1 {{must be `segment_ids`, a ranked tensor of signless or unsigned integers of 8 to 64 bits, or index, but got}}
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%data: tensor<4x2xf32>, %ids: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{expected the shape of `data` to start with the shape of `segment_ids`, [3], but found [4, 2]}}
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<4x2xf32>, tensor<3xi32> -> tensor<?x2xf32>
  return
}

// -----

func.func @f(%data: tensor<?xf32>, %ids: tensor<?x?xi32>, %n: index) {
  // expected-error @+1 {{to start with the shape of `segment_ids`, [?, ?], but found [?]}}
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?xf32>, tensor<?x?xi32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%data: tensor<?xf32>, %ids: tensor<?xi32>) {
  %n = arith.constant -1 : index
  // expected-error @+1 {{expected `num_segments` to be at least 0, but found -1}}
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%data: tensor<?x2xf32>, %ids: tensor<?xi32>) {
  %n = arith.constant 4 : index
  // expected-error @+1 {{expected result #0 to have shape [4, 2], but found [5, 2]}}
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<5x2xf32>
  return
}

// -----

func.func @f(%data: tensor<?x2xf32>, %ids: tensor<?xi32>, %n: index) {
  // expected-error @+1 {{expected result #0 to have shape [?, 2], but found [?]}}
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?x2xf32>, tensor<?xi32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index) {
  // expected-error @+1 {{expected result #0 to have element type 'f32', but found 'f64'}}
  %0 = segops.unsorted_segment_sqrt_n %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf64>
  return
}

// -----

func.func @f(%data: tensor<?xf32>, %ids: tensor<?xi32>, %n: index) {
  // expected-error @+1 {{must be `inputs`, a ranked tensor of strings}}
  %0 = segops.unsorted_segment_join %data, %ids, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%data: tensor<?x!segops.string>, %ids: tensor<?xi1>, %n: index) {
  // expected-error @+1 {{must be `segment_ids`, a ranked tensor of signless or unsigned integers}}
  %0 = segops.unsorted_segment_join %data, %ids, %n : tensor<?x!segops.string>, tensor<?xi1> -> tensor<?x!segops.string>
  return
}

// -----

func.func @f(%data: tensor<2x!segops.string>, %ids: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{expected the shape of `inputs` to start with the shape of `segment_ids`, [3], but found [2]}}
  %0 = segops.unsorted_segment_join %data, %ids, %n : tensor<2x!segops.string>, tensor<3xi32> -> tensor<?x!segops.string>
  return
}

// -----

func.func @f(%ref: tensor<?xcomplex<f32>>, %indices: tensor<?xi32>, %updates: tensor<?xcomplex<f32>>) {
  // expected-error @+1 {{must be `ref`}}
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<?xcomplex<f32>>, tensor<?xi32>, tensor<?xcomplex<f32>> -> tensor<?xcomplex<f32>>
  return
}

// -----

func.func @f(%ref: tensor<f32>, %indices: tensor<i32>, %updates: tensor<f32>) {
  // expected-error @+1 {{expected `ref` to have rank 1 or more, but found rank 0}}
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<f32>, tensor<i32>, tensor<f32> -> tensor<f32>
  return
}

// -----

func.func @f(%ref: tensor<?xi32>, %indices: tensor<?xi32>, %updates: tensor<?xui32>) {
  // expected-error @+1 {{expected `updates` to have the element type of `ref`, 'i32', but found 'ui32'}}
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<?xi32>, tensor<?xi32>, tensor<?xui32> -> tensor<?xi32>
  return
}

// -----

func.func @f(%ref: tensor<?x4xf32>, %indices: tensor<3xi32>, %updates: tensor<1xf32>) {
  // expected-error @+1 {{expected `updates` to have rank 0 or shape [3, 4] (`indices`, then a row of `ref`), but found [1]}}
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<?x4xf32>, tensor<3xi32>, tensor<1xf32> -> tensor<?x4xf32>
  return
}

// -----

func.func @f(%ref: tensor<?x?xf32>, %indices: tensor<3xi32>, %updates: tensor<3x4xf32>) {
  // expected-error @+1 {{expected result #0 to have shape [?, 4], but found [?, 5]}}
  %0 = segops.scatter_min %ref[%indices], %updates : tensor<?x?xf32>, tensor<3xi32>, tensor<3x4xf32> -> tensor<?x5xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi32>, %values: tensor<?xi32>, %shape: tensor<2xi64>, %size: index, %weights: tensor<?xf32>) {
  // expected-error @+1 {{must be `indices`, a ranked tensor of i64}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi32>, tensor<?xi32>, tensor<2xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %shape: tensor<2xi64>, %size: index, %weights: tensor<?xf16>) {
  // expected-error @+1 {{must be `weights`, a ranked tensor of i32, i64, f32 or f64}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xf16> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?xi64>, %values: tensor<?xi32>, %shape: tensor<2xi64>, %size: index, %weights: tensor<?xf32>) {
  // expected-error @+1 {{expected `indices` to have rank 2, but found rank 1}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<i32>, %shape: tensor<2xi64>, %size: index, %weights: tensor<?xf32>) {
  // expected-error @+1 {{expected `values` to have rank 1, but found rank 0}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<i32>, tensor<2xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %shape: tensor<1x2xi64>, %size: index, %weights: tensor<?xf32>) {
  // expected-error @+1 {{expected `dense_shape` to have rank 1, but found rank 2}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<?xi32>, tensor<1x2xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %shape: tensor<2xi64>, %size: index, %weights: tensor<f32>) {
  // expected-error @+1 {{expected `weights` to have rank 1, but found rank 0}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<f32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<3x2xi64>, %values: tensor<4xi32>, %shape: tensor<2xi64>, %size: index, %weights: tensor<?xf32>) {
  // expected-error @+1 {{expected `values` to have one element per row of `indices`, 3, but found 4}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<3x2xi64>, tensor<4xi32>, tensor<2xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %shape: tensor<3xi64>, %size: index, %weights: tensor<?xf32>) {
  // expected-error @+1 {{expected `dense_shape` to have one element per column of `indices`, 2, but found 3}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<?xi32>, tensor<3xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x?xi64>, %values: tensor<?xi32>, %shape: tensor<0xi64>, %size: index, %weights: tensor<?xf32>) {
  // expected-error @+1 {{expected `dense_shape` to have at least 1 element, but found 0}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x?xi64>, tensor<?xi32>, tensor<0xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %size: index, %weights: tensor<?xf32>) {
  %shape = arith.constant dense<[1, -2]> : tensor<2xi64>
  // expected-error @+1 {{expected the sizes in `dense_shape` to be at least 0, but found -2}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<3x2xi64>, %values: tensor<?xi32>, %shape: tensor<2xi64>, %size: index, %weights: tensor<2xf32>) {
  // expected-error @+1 {{expected `weights` to have 0 elements or one per value, 3, but found 2}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<3x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<2xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %shape: tensor<2xi64>, %weights: tensor<?xf32>) {
  %size = arith.constant -4 : index
  // expected-error @+1 {{expected `size` to be at least 0, but found -4}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xf32> -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xi32>, %size: index, %weights: tensor<?xf32>) {
  %shape = arith.constant dense<[6, 2]> : tensor<2xi64>
  // expected-error @+1 {{expected result #0 to have shape [6, ?], but found [?]}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xf32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x?xi64>, %values: tensor<?xi32>, %shape: tensor<?xi64>, %size: index, %weights: tensor<?xf32>) {
  // expected-error @+1 {{expected result #0 to have shape [?, ?], but found [?, ?, ?]}}
  %0 = segops.sparse_bincount %indices, %values, %shape, %size, %weights : tensor<?x?xi64>, tensor<?xi32>, tensor<?xi64>, tensor<?xf32> -> tensor<?x?x?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>, %dim: index) {
  // expected-error @+1 {{expected `num_split` to be in [1, 65536], but found 0}}
  segops.sparse_split %dim, %indices, %values, %shape into 0 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>, %dim: index) {
  // expected-error @+1 {{expected `num_split` to be in [1, 65536], but found 4000000000}}
  segops.sparse_split %dim, %indices, %values, %shape into 4000000000 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>) {
  %dim = arith.constant -1 : index
  // expected-error @+1 {{expected `split_dim` to be at least 0, but found -1}}
  segops.sparse_split %dim, %indices, %values, %shape into 2 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>) {
  %dim = arith.constant 2 : index
  // expected-error @+1 {{expected `split_dim` to be below the rank, 2, but found 2}}
  segops.sparse_split %dim, %indices, %values, %shape into 2 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xf32>) {
  %shape = arith.constant dense<[9, 3]> : tensor<2xi64>
  %dim = arith.constant 1 : index
  // expected-error @+1 {{expected `num_split` to be at most the size of the split dimension, 3, but found 4}}
  segops.sparse_split %dim, %indices, %values, %shape into 4 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>, %dim: index) {
  // expected-error @+1 {{expected 6 results, but found 2}}
  segops.sparse_split %dim, %indices, %values, %shape into 2 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf32>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>, %dim: index) {
  // expected-error @+1 {{expected result #2 to have element type 'f32', but found 'f16'}}
  segops.sparse_split %dim, %indices, %values, %shape into 2 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<?x2xi64>, tensor<?xf16>, tensor<2xi64>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<3xf32>, %shape: tensor<2xi64>, %dim: index) {
  // expected-error @+1 {{expected result #0 to have at most 3 entries, but found 4}}
  segops.sparse_split %dim, %indices, %values, %shape into 2 : tensor<?x2xi64>, tensor<3xf32>, tensor<2xi64> -> tensor<4x2xi64>, tensor<?xf32>, tensor<2xi64>
  return
}

// -----

func.func @f(%indices: tensor<?x2xi64>, %values: tensor<?xf32>, %shape: tensor<2xi64>, %dim: index) {
  // expected-error @+1 {{expected result #2 to have as many entries as result #0, 1, but found 2}}
  segops.sparse_split %dim, %indices, %values, %shape into 2 : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64> -> tensor<1x2xi64>, tensor<2xf32>, tensor<2xi64>
  return
}

// -----

func.func @gather_from_a_scalar(%x: tensor<f32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{expected `params` to have rank 1 or more}}
  %0 = segops.gather %x[%i] : tensor<f32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @mean_of_integers(%x: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{expected result #0 to have element type 'f64', but found 'i32'}}
  %0 = segops.unsorted_segment_mean %x, %x, %n : tensor<3xi32>, tensor<3xi32> -> tensor<?xi32>
  return
}
