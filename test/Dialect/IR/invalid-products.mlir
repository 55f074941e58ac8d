// RUN: segops-opt %s --split-input-file --verify-diagnostics

func.func @one_matrix(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{expected `matrices` to have rank 3, but found rank 2}}
  %0 = segops.segment_matmul %x, %w, %i : tensor<3x4xf32>, tensor<4x5xf32>, tensor<3xi32> -> tensor<3x5xf32>
  return
}

// -----

func.func @two_types(%x: tensor<3x4xf32>, %w: tensor<2x4x5xf64>, %i: tensor<3xi32>) {
  // expected-error @+1 {{expected `matrices` to have the element type of `data`}}
  %0 = segops.segment_matmul %x, %w, %i : tensor<3x4xf32>, tensor<2x4x5xf64>, tensor<3xi32> -> tensor<3x5xf32>
  return
}

// -----

func.func @inner_sizes(%x: tensor<3x4xf32>, %w: tensor<2x6x5xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{expected each of `matrices` to have 4 rows, as `data` has columns, but found 6}}
  %0 = segops.segment_matmul %x, %w, %i : tensor<3x4xf32>, tensor<2x6x5xf32>, tensor<3xi32> -> tensor<3x5xf32>
  return
}

// -----

func.func @few_ids(%x: tensor<3x4xf32>, %w: tensor<2x4x5xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{expected `segment_ids` to have 3 elements, as `data` has rows, but found 2}}
  %0 = segops.segment_matmul %x, %w, %i : tensor<3x4xf32>, tensor<2x4x5xf32>, tensor<2xi32> -> tensor<3x5xf32>
  return
}

// -----

func.func @few_offsets(%x: tensor<3x4xf32>, %w: tensor<2x4x5xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{expected `offsets` to have one element more than there are `matrices`, but found 2}}
  %0 = segops.grouped_matmul %x, %w, %i : tensor<3x4xf32>, tensor<2x4x5xf32>, tensor<2xi32> -> tensor<3x5xf32>
  return
}

// -----

func.func @other_result(%x: tensor<3x4xf32>, %w: tensor<2x4x5xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{result}}
  %0 = segops.segment_matmul %x, %w, %i : tensor<3x4xf32>, tensor<2x4x5xf32>, tensor<3xi32> -> tensor<3x4xf32>
  return
}
