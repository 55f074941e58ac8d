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
  // expected-error @+1 {{segops has nothing for tf.Erf}}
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

// -----

func.func @attribute(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{segops does not know its attribute 'base'}}
  %0 = "tf.Log"(%x) {T = f32, _class = ["x"], base = 2, device = ""} : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @recursive(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{calls may nest only 64 deep}}
  %0 = "tf.PartitionedCall"(%x) {f = @recursive} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// A lookup takes its rows straight from the table.
// CHECK-LABEL: func @main(%arg0: tensor<?x4xf32>, %arg1: tensor<?xi64>)
// CHECK-NEXT: %[[ROWS:.*]] = segops.gather %arg0[%arg1]
// CHECK-NEXT: return %[[ROWS]]
func.func @lookup(%table: tensor<?x4xf32>, %ids: tensor<?xi64>) -> tensor<*xf32> {
  %y, %at = "tf.Unique"(%ids) : (tensor<?xi64>) -> (tensor<?xi64>, tensor<?xi32>)
  %0 = "tf.Gather"(%table, %y) : (tensor<?x4xf32>, tensor<?xi64>) -> tensor<*xf32>
  %1 = "tf.Gather"(%0, %at) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

func.func @pack_axis(%x: tensor<?xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{its axis must be a constant within the rank}}
  %0 = "tf.Pack"(%x, %x) <{axis = 2}> : (tensor<?xf32>, tensor<?xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @squeeze_axis(%x: tensor<1x?xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{its axes must be within the rank}}
  %0 = "tf.Squeeze"(%x) <{squeeze_dims = [2]}> : (tensor<1x?xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @repeated_axis(%x: tensor<?xf32>) -> tensor<*xf32> {
  %axes = "tf.Const"() <{value = dense<[0, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  // expected-error @+1 {{its axes must be distinct, and within the rank}}
  %0 = "tf.Sum"(%x, %axes) : (tensor<?xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// The earlier value is a copy, so the last is what updates the variable.
// CHECK-LABEL: func @main
// CHECK: %[[FIRST:.*]] = segops.scatter_add %arg2[%arg0], %arg1
// CHECK: %[[LAST:.*]] = segops.scatter_add %[[FIRST]][%arg0], %arg1
// CHECK: %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[FIRST]])
// CHECK: return %[[COPY]], %[[LAST]]
func.func @read_between(%ids: tensor<?xi32>, %x: tensor<?xf32>, %v: tensor<*x!tf_type.resource>) -> tensor<*xf32> {
  "tf.ResourceScatterAdd"(%v, %ids, %x) : (tensor<*x!tf_type.resource>, tensor<?xi32>, tensor<?xf32>) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
  "tf.ResourceScatterAdd"(%v, %ids, %x) : (tensor<*x!tf_type.resource>, tensor<?xi32>, tensor<?xf32>) -> ()
  return %0 : tensor<*xf32>
}
