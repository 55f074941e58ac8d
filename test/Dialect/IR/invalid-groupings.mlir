// RUN: segops-opt %s --split-input-file --verify-diagnostics

func.func @offsets_of_i32(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{expected result #0 to have element type 'i64', but found 'i32'}}
  %0:2 = segops.group %i, %n : tensor<3xi32> -> tensor<?xi32>, tensor<?xi64>
  return
}

// -----

func.func @scalar_data(%x: tensor<f32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{expected `data` to have rank 1 or more, but found rank 0}}
  %0 = segops.grouped_reduce sum %x, %i : tensor<f32>, tensor<3xi32> -> tensor<2xf32>
  return
}

// -----

func.func @order_of_rank_2(%x: tensor<3xf32>, %i: tensor<3xi32>, %order: tensor<3x1xi32>) {
  // expected-error @+1 {{expected `order` to have rank 1, but found rank 2}}
  %0 = segops.grouped_reduce sum %x, %i, %order : tensor<3xf32>, tensor<3xi32>, tensor<3x1xi32> -> tensor<2xf32>
  return
}

// -----

func.func @no_offsets(%x: tensor<3xf32>, %i: tensor<0xi32>) {
  // expected-error @+1 {{expected `offsets` to start with 0, but it is empty}}
  %0 = segops.grouped_reduce sum %x, %i : tensor<3xf32>, tensor<0xi32> -> tensor<?xf32>
  return
}

// -----

func.func @variance_of_integers(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{cannot take the `var` of `data` with element type 'i32'}}
  %0 = segops.grouped_reduce var %i, %i : tensor<3xi32>, tensor<3xi32> -> tensor<2xi32>
  return
}

// -----

func.func @one_segment_too_many(%s: tensor<3x!segops.string>, %i: tensor<3xi32>) {
  // expected-error @+1 {{result #0}}
  %0 = segops.grouped_join %s, %i : tensor<3x!segops.string>, tensor<3xi32> -> tensor<3x!segops.string>
  return
}
