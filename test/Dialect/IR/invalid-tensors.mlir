// RUN: segops-opt %s --split-input-file --verify-diagnostics

#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @sparse(%t: tensor<?x?xf32, #csr>, %i: tensor<?xi32>) {
  // expected-error @+1 {{expected operand #0 to be a dense tensor with no encoding, but found the encoding #sparse_tensor.encoding}}
  %0 = segops.gather %t[%i] : tensor<?x?xf32, #csr>, tensor<?xi32> -> tensor<?x?xf32>
  return
}

// -----

func.func @encoded_result(%d: tensor<?xf32>, %i: tensor<?xi32>, %n: index) {
  // expected-error @+1 {{expected result #0 to be a dense tensor with no encoding, but found the encoding "tiled"}}
  %0 = segops.unsorted_segment_sum %d, %i, %n : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32, "tiled">
  return
}

// -----

func.func @no_offsets(%offsets: tensor<0xi32>, %bytes: tensor<?xi8>) {
  // expected-error @+1 {{expected `offsets` to have one element more than there are strings, but it is empty}}
  %0 = segops.strings_from_offsets %offsets, %bytes : tensor<0xi32>, tensor<?xi8> -> tensor<?x!segops.string>
  return
}

// -----

func.func @matrix_of_bytes(%offsets: tensor<3xi32>, %bytes: tensor<2x2xi8>) {
  // expected-error @+1 {{expected `bytes` to have rank 1, but found rank 2}}
  %0 = segops.strings_from_offsets %offsets, %bytes : tensor<3xi32>, tensor<2x2xi8> -> tensor<2x!segops.string>
  return
}

// -----

func.func @too_few_offsets(%strings: tensor<2x3x!segops.string>) {
  // expected-error @+1 {{expected result #0 to have shape [7], but found [6]}}
  %0:2 = segops.strings_to_offsets %strings : tensor<2x3x!segops.string> -> tensor<6xi64>, tensor<?xi8>
  return
}
