// DEFINE: %{prepare} = segops-opt %s --segops-prepare | segops-opt --pass-pipeline='builtin.module(builtin.module( \
// DEFINE:   one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}, \
// DEFINE:   canonicalize, buffer-deallocation-pipeline))'
// RUN: %{prepare} -o %t
// RUN: segops-opt %t --segops-expand-cpu | mlir-opt | FileCheck %s
// RUN: segops-opt %t --segops-expand-cpu='allocate=get deallocate=put error-handler=fail' | mlir-opt \
// RUN:   | FileCheck %s --check-prefix=OPTIONS --implicit-check-not=cf.assert

// RUN: not segops-opt %s --segops-expand-cpu 2>&1 | FileCheck %s --check-prefix=UNPREPARED
// UNPREPARED: 'segops.unsorted_segment_sum' op cannot be expanded: run --segops-prepare, and bufferize, first
// RUN: not segops-opt %s --segops-prepare --segops-expand-cpu 2>&1 | FileCheck %s --check-prefix=TENSORS
// TENSORS: 'segops_internal.keyed_reduce' op must be bufferized
// RUN: not segops-opt %t --segops-expand-cpu=allocate=get 2>&1 | FileCheck %s --check-prefix=HALF
// HALF: expected both `allocate` and `deallocate`, or neither
// RUN: not segops-opt %t --segops-expand-cpu=threads=0 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: expected `threads` to be in [1, 1024], but found 0
// RUN: not segops-opt %t --segops-expand-cpu=error-handler=main 2>&1 | FileCheck %s --check-prefix=TAKEN
// TAKEN: expected @main to be a function of type

!rows = tensor<?x8xf32>

// CHECK-LABEL: module @inner
// CHECK: func.func @main(%{{.*}}) -> memref<?x8xf32> {
// CHECK: scf.for
// CHECK: cf.assert %{{.*}}, "num_segments ? is negative"
// CHECK: call @segops.keyed_reduce_0(
// CHECK: linalg.transpose
// CHECK: func.func private @segops.keyed_reduce()
// CHECK: scf.parallel
// CHECK-NEXT: func.call @{{.*}}.worker
// CHECK-NEXT: scf.reduce

// OPTIONS: func.func private @fail(!llvm.ptr, !llvm.ptr)
// OPTIONS: func.func @main(%{{.*}}) -> (memref<?x8xf32>, i1) {
// OPTIONS: func.call @fail(
// OPTIONS: func.func private @segops.keyed_reduce()
// OPTIONS-NOT: memref.alloc(
// OPTIONS-DAG: llvm.call @get(
// OPTIONS-DAG: llvm.call @put(
module {
  module @inner {
    func.func private @fail(!llvm.ptr, !llvm.ptr)

    func.func @main(%d: !rows, %i: tensor<?xi32>, %n: index, %scratch: memref<8x8xf32>) -> !rows {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %last = scf.for %turn = %c0 to %n step %c1 iter_args(%sums = %d) -> !rows {
        %0 = segops.unsorted_segment_sum %sums, %i, %turn : !rows, tensor<?xi32> -> !rows
        %1 = bufferization.materialize_in_destination %0 in %sums : (!rows, !rows) -> !rows
        scf.yield %1 : !rows
      }
      linalg.transpose ins(%scratch : memref<8x8xf32>) outs(%scratch : memref<8x8xf32>) permutation = [1, 0]
      return %last : !rows
    }

    func.func private @segops.keyed_reduce()
  }
}
