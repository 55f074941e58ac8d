// RUN: segops-opt %s --segops-convert-to-llvm --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: llvm.func internal @task(%arg0: !llvm.ptr, %arg1: i64, %arg2: !llvm.ptr {llvm.noalias}, %arg3: !llvm.ptr {llvm.noalias}
func.func private @task(%context: !llvm.ptr, %task: index, %m: memref<?xf32>) attributes {segops.disjoint_buffers} {
  return
}

// CHECK: llvm.mlir.global external constant @main.signature(dense<[4, 2, 0, 0, 0]>
// CHECK-LABEL: llvm.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr) attributes {no_unwind} {
// CHECK: llvm.call @main.body(%arg0,
// CHECK-LABEL: llvm.func internal @main.body
// CHECK: llvm.alloca
// CHECK: llvm.call @segopsNumThreads(%arg0)
// CHECK: llvm.call @segopsAllocateResult(%arg0,
// CHECK: %[[START:.*]] = llvm.mlir.addressof @task.start
// CHECK: llvm.call @segopsParallelFor(%arg0, %{{.*}}, %[[START]],
// CHECK: llvm.call @segopsTrace(%arg0,
// CHECK: llvm.call @segopsPublish(%arg0,
// CHECK: llvm.call @segopsRelease(%arg0,
// CHECK-LABEL: llvm.func internal @task.start(%arg0: !llvm.ptr, %arg1: i64, %arg2: !llvm.ptr)
// CHECK: llvm.call @task(%arg0, %arg1,
func.func @main(%context: !llvm.ptr, %input: memref<?x2xf32>) attributes {segops.signature = array<i64: 2, 0, 0, 0>} {
  %c0 = arith.constant 0 : index
  %n = segops_internal.num_threads
  %m = memref.alloc(%n) : memref<?xf32>
  segops_internal.launch @task tasks(%n) (%m : memref<?xf32>)
  segops_internal.trace "{0} tasks"(%n)
  segops_internal.publish %m to %c0 : memref<?xf32>
  memref.dealloc %m : memref<?xf32>
  return
}

// -----

func.func @no_context() {
  // expected-error @+1 {{must be directly inside a function that takes the runtime's context}}
  %m = memref.alloc() : memref<4xf32>
  return
}

// -----

module {
  // expected-error @+1 {{cannot be nested}}
  module {
  }
}
