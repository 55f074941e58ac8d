// RUN: segops-opt %s --segops-lower-errors --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @check(%arg0: !llvm.ptr, %arg1: i1, %arg2: index) -> index
// CHECK:   cf.cond_br %arg1 weights({{.*}}), ^[[REST:.*]], ^[[COLD:.*]]
// CHECK: ^[[REST]]:
// CHECK:   return %arg2
// CHECK: ^[[COLD]]:
// CHECK:   llvm.call @segopsFail(%arg0,
// CHECK:   cf.br ^[[EXIT:.*]]
// CHECK: ^[[EXIT]]:
// CHECK:   ub.poison
func.func @check(%ok: i1, %i: index) -> index {
  %0 = segops_internal.check %ok, "bad {0}"(%i) forward(%i : index) loc("file.mlir":3:4)
  return %0 : index
}

// CHECK-LABEL: @calls(
// CHECK:      llvm.call @segopsCheckStack(%arg0,
// CHECK:      cf.cond_br
// CHECK:      call @check(%arg0, %arg1, %arg2)
// CHECK-NEXT: llvm.load %arg0
// CHECK:      cf.cond_br
// CHECK:      call @external()
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: llvm.load %arg0
func.func @calls(%ok: i1, %i: index) {
  %0 = call @check(%ok, %i) : (i1, index) -> index
  call @external() : () -> ()
  %1 = memref.alloc(%0) : memref<?xf32>
  return
}
func.func private @external()

// CHECK-DAG: "file.mlir:3:4\00"
// CHECK-DAG: "bad {0}\00"

// -----

// A kernel returns its status, and frees its scratch memory on both paths.
// CHECK-LABEL: @kernel(%arg0: !llvm.ptr, %arg1: i1) -> i1
// CHECK: %[[SCRATCH:.*]] = memref.alloc
// CHECK: memref.dealloc %[[SCRATCH]]
// CHECK: return %true
// CHECK-DAG: llvm.call @segopsFail
// CHECK-DAG: memref.dealloc %[[SCRATCH]]
// CHECK-DAG: return %false
func.func private @kernel(%ok: i1) attributes {segops.kernel} {
  %scratch = memref.alloc() : memref<4xf32>
  segops_internal.check %ok, "bad"()
  memref.dealloc %scratch : memref<4xf32>
  return
}

// CHECK-LABEL: @caller(
// CHECK: %[[STATUS:.*]] = call @kernel(%arg0, %arg1)
// CHECK-NEXT: cf.cond_br %[[STATUS]]
func.func @caller(%ok: i1) {
  call @kernel(%ok) : (i1) -> ()
  return
}

// -----

func.func @structured(%ok: i1) {
  scf.if %ok {
    // expected-error @+1 {{can fail, so it cannot be inside scf.if}}
    segops_internal.check %ok, "bad"()
  }
  return
}
