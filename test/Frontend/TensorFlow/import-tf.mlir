// RUN: segops-opt %s --segops-import-tf --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @main(%arg0: tensor<?x!segops.string>, %arg1: tensor<?xi32>, %arg2: tensor<i32>) -> tensor<?x!segops.string>
// CHECK: segops.unsorted_segment_join {{.*}}separator = "-"
func.func @join(%x: tensor<?x!tf_type.string>, %ids: tensor<?xi32>, %n: tensor<i32>) -> tensor<*x!tf_type.string> {
  %0 = "tf.UnsortedSegmentJoin"(%x, %ids, %n) <{separator = "-"}> : (tensor<?x!tf_type.string>, tensor<?xi32>, tensor<i32>) -> tensor<*x!tf_type.string>
  return %0 : tensor<*x!tf_type.string>
}

// -----

// CHECK-LABEL: func @main({{.*}}, %arg2: tensor<?x4xf32>) -> tensor<?x4xf32>
// CHECK: %[[UPDATED:.*]] = segops.scatter_max %arg2[%arg0], %arg1
// CHECK: return %[[UPDATED]]
func.func @variable(%ids: tensor<?xi32>, %rows: tensor<?x4xf32>, %v: tensor<*x!tf_type.resource>) {
  "tf.ResourceScatterMax"(%v, %ids, %rows) : (tensor<*x!tf_type.resource>, tensor<?xi32>, tensor<?x4xf32>) -> ()
  return
}

// -----

func.func @unknown(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{'tf.Erf' op cannot be imported}}
  %0 = "tf.Erf"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// expected-error @+1 {{the rank or the element type of argument #0 is not known}}
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

// -----

func.func @misfit(%x: tensor<f32>, %i: tensor<i32>) -> tensor<f32> {
  // expected-error @+2 {{its operands give its result no shape}}
  // expected-error @+1 {{expected `params` to have rank 1 or more}}
  %0 = "tf.Gather"(%x, %i) : (tensor<f32>, tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @unlike(%x: tensor<?xf32>, %y: tensor<f32>) -> tensor<*xf32> {
  // expected-error @+1 {{its operands differ in rank or in type}}
  %0 = "tf.Pack"(%x, %y) <{axis = 1}> : (tensor<?xf32>, tensor<f32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
