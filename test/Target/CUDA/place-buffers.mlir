// RUN: segops-opt %s --segops-place-buffers --split-input-file --verify-diagnostics | FileCheck %s

memref.global "private" constant @table : memref<2xi64> = dense<[1, 2]>

// Only the second argument is wanted on the device.
// CHECK-LABEL: func @main
// CHECK-SAME: array<i64: 2, 0, 0, 1, 1>
// CHECK: %[[SHAPE:.*]] = segops_internal.to_device %arg0
// CHECK: %[[TABLE:.*]] = segops_internal.to_device constant
// CHECK: memref.load %arg0
// CHECK: %[[SCRATCH:.*]] = gpu.alloc
// CHECK: %[[OWN:.*]] = memref.alloc
// CHECK: segops_internal.device_store %{{.*}}, %[[SCRATCH]]
// CHECK: gpu.launch
// CHECK: memref.load %[[SHAPE]]
// CHECK: memref.load %[[TABLE]]
// CHECK: segops_internal.device_load %arg1
// CHECK: memref.store %{{.*}}, %[[OWN]]
// CHECK: segops_internal.publish %[[SCRATCH]] to %c0 on_device
// CHECK: segops_internal.publish %[[OWN]] to %c1 :
// CHECK: gpu.dealloc %[[SCRATCH]]
func.func @main(%shape: memref<2xi64>, %x: memref<1000xi64>) attributes {segops.signature = array<i64: 2, 0, 0, 0>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<2xi64>
  %size = memref.load %shape[%c1] : memref<2xi64>
  %scratch = memref.alloc() : memref<2xi64>
  %own = memref.alloc() : memref<i64>
  memref.store %size, %scratch[%c1] : memref<2xi64>
  %view = memref.cast %scratch : memref<2xi64> to memref<?xi64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %0 = memref.load %shape[%tx] : memref<2xi64>
    %1 = memref.load %table[%tx] : memref<2xi64>
    memref.store %0, %view[%tx] : memref<?xi64>
    gpu.terminator
  }
  %element = memref.load %x[%c1] : memref<1000xi64>
  memref.store %element, %own[] : memref<i64>
  segops_internal.publish %scratch to %c0 : memref<2xi64>
  segops_internal.publish %own to %c1 : memref<i64>
  memref.dealloc %scratch : memref<2xi64>
  return
}

// -----

func.func @on_the_stack(%c1: index) {
  // expected-error@+1 {{'memref.alloca' op cannot work on a buffer that is on the device}}
  %0 = memref.alloca() : memref<index>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %tx, %0[] : memref<index>
    gpu.terminator
  }
  return
}
