// RUN: segops-opt %s --segops-define-entry-points --split-input-file --verify-diagnostics | FileCheck %s

// The signature is the version, then two lists of (type, tie, flags, rank, sizes).
// The old value is published before the update that may overwrite it.
// CHECK-LABEL: @tied(
// CHECK-SAME: %arg0: tensor<?xi32> {bufferization.writable = true}, %arg1: tensor<3xi32> {bufferization.writable = false}, %arg2: tensor<index>
// CHECK-SAME: array<i64: 2, 3, 3, 0, 1, 1, -1, 3, -1, 0, 1, 3, 5, -1, 0, 0, 2, 3, 0, 0, 1, -1, 3, -1, 0, 1, -1, 0>
// CHECK: %[[NEW:.*]] = scf.for
// CHECK: segops_internal.publish %arg0 to %c1{{[_0-9]*}}
// CHECK: segops_internal.publish %[[NEW]] to %c0{{[_0-9]*}}
// CHECK-NEXT: return{{$}}
func.func @tied(%ref: tensor<?xi32>, %at: tensor<3xi32>, %n: index) -> (tensor<?xi32>, tensor<?xi32>) {
  %0 = scf.for %i = %n to %n step %n iter_args(%x = %ref) -> tensor<?xi32> {
    %y = segops.scatter_min %x[%at], %at {use_locking = true} : tensor<?xi32>, tensor<3xi32>, tensor<3xi32> -> tensor<?xi32>
    scf.yield %y : tensor<?xi32>
  }
  return %0, %ref : tensor<?xi32>, tensor<?xi32>
}

// CHECK-LABEL: @either(
// CHECK-NOT: writable = true
// CHECK: segops_internal.publish
func.func @either(%a: tensor<3xi32>, %b: tensor<3xi32>, %first: i1) -> tensor<3xi32> {
  %ref = scf.if %first -> tensor<3xi32> {
    scf.yield %a : tensor<3xi32>
  } else {
    scf.yield %b : tensor<3xi32>
  }
  %0 = segops.scatter_min %ref[%a], %b : tensor<3xi32>, tensor<3xi32>, tensor<3xi32> -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// CHECK-LABEL: @limited(
// CHECK-SAME: %arg0: tensor<3xi32> {bufferization.writable = false}, %arg1: tensor<3xi32> {bufferization.writable = true}
func.func @limited(%a: tensor<3xi32>, %b: tensor<3xi32>, %x: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>)
    attributes {segops.updates = array<i64: 1>} {
  %0 = segops.scatter_min %a[%x], %x : tensor<3xi32>, tensor<3xi32>, tensor<3xi32> -> tensor<3xi32>
  %1 = segops.scatter_min %b[%x], %x : tensor<3xi32>, tensor<3xi32>, tensor<3xi32> -> tensor<3xi32>
  return %0, %1 : tensor<3xi32>, tensor<3xi32>
}

// A scalar has no rows.
// CHECK-LABEL: @spaced(
// CHECK-SAME: %arg0: tensor<?x2x3xf32> {bufferization.buffer_layout = strided<[?, 3, 1]>,
// CHECK-SAME: %arg1: tensor<f32> {bufferization.writable = false}
func.func @spaced(%x: tensor<?x2x3xf32> {segops.spaced_rows}, %y: f32 {segops.spaced_rows}) {
  return
}

// CHECK-LABEL: @strings(%arg0: tensor<1xindex> {{.*}}, %arg1: tensor<?xindex> {{.*}}, %arg2: tensor<?xi8>
// CHECK: segops_internal.check %{{.*}}, "argument #{0}: a string runs from
// CHECK: %[[STRINGS:.*]] = segops_internal.from_offsets %arg1, %arg2
// CHECK: %[[OFFSETS:.*]], %[[BYTES:.*]] = segops_internal.to_offsets %[[STRINGS]]
// CHECK: segops_internal.publish %{{.*}} to %c0{{[_0-9]*}} : tensor<1xindex>
// CHECK: segops_internal.publish %[[OFFSETS]] to %c1{{[_0-9]*}}
// CHECK: segops_internal.publish %[[BYTES]] to %c2{{[_0-9]*}}
func.func @strings(%s: tensor<?x!segops.string>) -> tensor<?x!segops.string> {
  return %s : tensor<?x!segops.string>
}

// CHECK-LABEL: @recursive(%arg0: tensor<f32>
// CHECK: call @[[COPY:recursive_.*]](%{{.*}}) : (f32) -> f32
// CHECK: func.func private @[[COPY]](%arg0: f32) -> f32
// CHECK: call @[[COPY]](
func.func @recursive(%x: f32) -> f32 {
  %0 = call @recursive(%x) : (f32) -> f32
  return %0 : f32
}

// -----

// expected-error @+1 {{expected argument #0 of a public function to be a scalar or a dense ranked tensor}}
func.func @unranked(%t: tensor<*xf32>) {
  return
}

// -----

// expected-error @+1 {{expected a public function to have one block}}
func.func @branches() {
  cf.br ^next
^next:
  return
}

// -----

// expected-error @+1 {{expected segops.updates to be an array<i64> of argument numbers}}
func.func @list(%t: tensor<3xf32>) attributes {segops.updates = [0]} {
  return
}

// -----

// expected-error @+1 {{expected segops.updates to be an array<i64> of argument numbers}}
func.func @beyond(%t: tensor<3xf32>) attributes {segops.updates = array<i64: 1>} {
  return
}
