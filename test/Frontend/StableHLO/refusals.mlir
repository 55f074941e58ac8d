// RUN: segops-opt %s --segops-import-stablehlo --split-input-file --verify-diagnostics

func.func @missing(%x: tensor<2xf32>) {
  // expected-error @+1 {{segops has nothing for stablehlo.fft, chlo.lgamma, stablehlo.rng}}
  "stablehlo.fft"(%x) : (tensor<2xf32>) -> ()
  "chlo.lgamma"(%x) : (tensor<2xf32>) -> ()
  "stablehlo.fft"(%x) : (tensor<2xf32>) -> ()
  "stablehlo.rng"(%x) : (tensor<2xf32>) -> ()
  return
}

// -----

func.func @pretty(%x: tensor<2xf32>) {
  // expected-error @+1 {{segops reads only the generic one. Print that with}}
  %0 = stablehlo.add %x, %x : tensor<2xf32>
  return
}

// -----

func.func @attribute(%x: tensor<2xf32>) {
  // expected-error @+1 {{segops does not know its attribute 'result_accuracy'}}
  %0 = "stablehlo.exponential"(%x) <{result_accuracy = #stablehlo.result_accuracy<ulps = 1>}> {mhlo.sharding = ""} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @field(%x: tensor<2xf32>, %at: tensor<1xi32>) {
  // expected-error @+1 {{its dimension numbers cannot be read}}
  %0 = "stablehlo.gather"(%x, %at) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], wraps = 1>, slice_sizes = array<i64: 1>}> : (tensor<2xf32>, tensor<1xi32>) -> tensor<f32>
  return
}

// -----

func.func @total_order(%x: tensor<2xf32>) {
  // expected-error @+1 {{segops does not have it for these types and attributes}}
  %0 = "stablehlo.compare"(%x, %x) <{compare_type = #stablehlo<comparison_type TOTALORDER>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  return
}

// -----

func.func @type(%x: tensor<2xf8E5M2>) {
  // expected-error @+1 {{segops does not have its type 'tensor<2xf8E5M2>'}}
  %0 = "stablehlo.negate"(%x) : (tensor<2xf8E5M2>) -> tensor<2xf8E5M2>
  return
}

// -----

func.func @shape(%x: tensor<2xf32>) {
  // expected-error @+1 {{its operands give it a 'tensor<2xf32>', not a 'tensor<3xf32>'}}
  %0 = "stablehlo.negate"(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return
}
