// RUN: segops-opt %s --segops-convert-strings --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @loop(%arg0: tensor<2x?xindex>, %arg1: tensor<2x?xindex>, %arg2: tensor<?xi8>, %arg3: index)
// CHECK: scf.for {{.*}} -> (tensor<2x?xindex>, tensor<2x?xindex>, tensor<?xi8>)
// CHECK:   func.call @loop({{.*}}) : (tensor<2x?xindex>, tensor<2x?xindex>, tensor<?xi8>, index)
func.func @loop(%s: tensor<2x?x!segops.string>, %n: index) -> tensor<2x?x!segops.string> {
  %0 = scf.for %i = %n to %n step %n iter_args(%x = %s) -> tensor<2x?x!segops.string> {
    %y = func.call @loop(%x, %n) : (tensor<2x?x!segops.string>, index) -> tensor<2x?x!segops.string>
    scf.yield %y : tensor<2x?x!segops.string>
  }
  return %0 : tensor<2x?x!segops.string>
}

// CHECK-LABEL: @views
// CHECK-DAG: tensor.extract_slice %arg0[0] [%arg2] [1]
// CHECK-DAG: tensor.extract_slice %arg0[1] [%arg2] [1]
func.func @views(%offsets: tensor<?xindex>, %bytes: tensor<?xi8>, %n: index) -> tensor<?x!segops.string> {
  %0 = segops_internal.from_offsets %offsets, %bytes, %n : (tensor<?xindex>, tensor<?xi8>, index) -> tensor<?x!segops.string>
  return %0 : tensor<?x!segops.string>
}

// CHECK-LABEL: @pack
// CHECK: %[[OFFSETS:.*]] = segops_internal.scan
// CHECK: %[[BYTES:.*]] = segops_internal.copy_spans
// CHECK: return %[[OFFSETS]], %[[BYTES]]
func.func @pack(%s: tensor<?x!segops.string>) -> (tensor<?xindex>, tensor<?xi8>) {
  %0:2 = segops_internal.to_offsets %s : (tensor<?x!segops.string>) -> (tensor<?xindex>, tensor<?xi8>)
  return %0#0, %0#1 : tensor<?xindex>, tensor<?xi8>
}

// -----

func.func @unknown() -> tensor<2x!segops.string> {
  // expected-error @+1 {{failed to legalize operation 'ub.poison'}}
  %0 = ub.poison : tensor<2x!segops.string>
  return %0 : tensor<2x!segops.string>
}
