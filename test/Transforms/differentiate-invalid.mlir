// RUN: segops-opt %s --segops-differentiate --split-input-file --verify-diagnostics
// RUN: not segops-opt %S/../../examples/pool.mlir --segops-differentiate=arguments=3 2>&1 | FileCheck %s
// CHECK: error: there is no argument #3

// expected-error @+1 {{there is no function @main}}
module {}

// -----

// expected-error @+1 {{expected a function of one block}}
func.func private @main(tensor<3xf32>) -> tensor<3xf32>

// -----

// expected-error @+1 {{no argument is a tensor of floats or complex numbers}}
func.func @main(%n: index) -> index {
  return %n : index
}

// -----

// expected-error @+1 {{expected result #1 to be a ranked tensor of floats or complex numbers, but found 'f32'; the option `results` can leave it out}}
func.func @main(%x: tensor<3xf32>, %i: index) -> (tensor<3xf32>, f32) {
  %0 = tensor.extract %x[%i] : tensor<3xf32>
  return %x, %0 : tensor<3xf32>, f32
}

// -----

// expected-error @+1 {{the name @main_forward is taken}}
func.func @main_forward() {
  return
}
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  return %x : tensor<3xf32>
}

// -----

// expected-error @+1 {{expected the type '(tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>'}}
func.func private @main_backward(tensor<3xf32>) -> tensor<3xf32>
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  return %x : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{'func.call' op has no gradient; run --inline first}}
  %0 = call @main(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>, %i: index) -> tensor<3xf32> {
  // expected-error @+1 {{'memref.alloca' op has no gradient, since it has side effects}}
  %cell = memref.alloca() : memref<f32>
  %0 = tensor.extract %x[%i] : tensor<3xf32>
  memref.store %0, %cell[] : memref<f32>
  %1 = memref.load %cell[] : memref<f32>
  %2 = tensor.splat %1 : tensor<3xf32>
  return %2 : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>, %i: index) -> tensor<3xf32> {
  %0 = tensor.extract %x[%i] : tensor<3xf32>
  // expected-error @+1 {{'linalg.fill' op has no gradient for an operand of type 'f32'}}
  %1 = linalg.fill ins(%0 : f32) outs(%x : tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>, %n: index) -> tensor<3xf32> {
  // expected-error @+1 {{'scf.for' op has no gradient}}
  %0 = scf.for %i = %n to %n step %n iter_args(%y = %x) -> tensor<3xf32> {
    scf.yield %x : tensor<3xf32>
  }
  return %0 : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{'math.clampf' op has no gradient}}
  %0 = math.clampf %x to [%x, %x] : tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>, %i: index) -> tensor<3xf32> {
  // expected-error @+1 {{has no gradient for a value that its body uses from outside}}
  %0 = linalg.map outs(%x : tensor<3xf32>) (%out: f32) {
    %1 = tensor.extract %x[%i] : tensor<3xf32>
    linalg.yield %1 : f32
  }
  return %0 : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>, %init: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{has no gradient, since it is not a sum, a minimum or a maximum}}
  %0 = linalg.reduce { arith.mulf } ins(%x : tensor<3xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// -----

func.func @main(%x: tensor<3xf32>, %init: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{has no gradient for the init of an extremum}}
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// -----

func.func @main(%x: tensor<5xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{has no gradient for operand #0, whose map is not a projected permutation}}
  %0 = linalg.conv_1d ins(%x, %w : tensor<5xf32>, tensor<3xf32>) outs(%w : tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
