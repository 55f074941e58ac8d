// RUN: segops-opt %s --segops-defer-kernels | FileCheck %s

func.func @main(%large: i1, %x: memref<f32>) {
  call @always(%x) : (memref<f32>) -> ()
  scf.if %large {
    func.call @sometimes(%x) : (memref<f32>) -> ()
  }
  return
}

// CHECK: func.func private @always(%arg0: memref<f32>) attributes {segops.kernel} {
func.func private @always(%x: memref<f32>) attributes {segops.kernel} {
  return
}

// CHECK: func.func private @sometimes(memref<f32>) attributes {segops.deferred = "func.func {{.*}}memref.store{{.*}}", segops.kernel}{{$}}
func.func private @sometimes(%x: memref<f32>) attributes {segops.kernel} {
  %zero = arith.constant 0.0 : f32
  memref.store %zero, %x[] : memref<f32>
  return
}
