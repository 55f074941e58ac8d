// RUN: segops-opt %s --split-input-file --verify-diagnostics

func.func @unknown_mode(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{expected `mode` to be "error", "wrap", "clamp" or "drop", but found "clip"}}
  %0 = segops.gather %x[%i] {mode = "clip"} : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @mode_of_a_reduction(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{has no `mode`; only gathers and scatters do}}
  %0 = segops.unsorted_segment_sum %x, %i, %n {mode = "drop"} : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @fill_without_drop(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{expected `mode = "drop"` with a `fill_value`}}
  %0 = segops.gather %x[%i] {fill_value = 1.0 : f32} : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @fill_of_softmax(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{has no `fill_value`, since its result has no row to fill}}
  %0 = segops.unsorted_segment_softmax %x, %i, %n {fill_value = 1.0 : f32} : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @fill_of_another_type(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{expected `fill_value` to be a number of the result's element type, 'i64', but found 1.000000e+00 : f32}}
  %0 = segops.unsorted_segment_argmin %x, %i, %n {fill_value = 1.0 : f32} : tensor<3xf32>, tensor<3xi32> -> tensor<3xi64>
  return
}

// -----

func.func @fill_of_strings(%s: tensor<3x!segops.string>, %i: tensor<3xi32>) {
  // expected-error @+1 {{has no `fill_value` for strings}}
  %0 = segops.gather %s[%i] {mode = "drop", fill_value = "a"} : tensor<3x!segops.string>, tensor<3xi32> -> tensor<3x!segops.string>
  return
}

// -----

func.func @correction_of_a_mean(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{has no `correction`; only a variance does}}
  %0 = segops.unsorted_segment_mean %x, %i, %n {correction = 1} : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @infinite_correction(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{expected `correction` to be finite}}
  %0 = segops.unsorted_segment_var %x, %i, %n {correction = 0x7FF0000000000000 : f64} : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @misspelt(%x: tensor<3x!segops.string>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{has no attribute `seperator`; did you mean `separator`?}}
  %0 = segops.unsorted_segment_join %x, %i, %n {seperator = "-"} : tensor<3x!segops.string>, tensor<3xi32> -> tensor<3x!segops.string>
  return
}

// -----

func.func @cut_short(%x: tensor<3xf32>, %i: tensor<3xi32>, %n: index) {
  // expected-error @+1 {{has no attribute `fill`; did you mean `fill_value`?}}
  %0 = segops.unsorted_segment_max %x, %i, %n {fill = 0.0 : f32} : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}

// -----

func.func @beside_those_of_a_host(%x: tensor<3xf32>, %i: tensor<3xi32>) {
  %0 = segops.scatter_min %x[%i], %x {host.use_lock, model = "gcn", node = 7} : tensor<3xf32>, tensor<3xi32>, tensor<3xf32> -> tensor<3xf32>
  // expected-error @+1 {{has no attribute `use_lock`; did you mean `use_locking`?}}
  %1 = segops.scatter_min %x[%i], %x {use_lock = true} : tensor<3xf32>, tensor<3xi32>, tensor<3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @misspelt_mode(%x: tensor<3xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{has no attribute `Mode`; did you mean `mode`?}}
  %0 = segops.gather %x[%i] {Mode = "wrap"} : tensor<3xf32>, tensor<3xi32> -> tensor<3xf32>
  return
}
