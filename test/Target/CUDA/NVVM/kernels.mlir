// RUN: segops-opt %s --segops-outline-kernels | FileCheck %s --check-prefix=OUTLINE
// RUN: segops-opt %s --segops-outline-kernels --segops-lower-errors=sink=device | FileCheck %s --check-prefix=ERRORS
// RUN: segops-opt %s --segops-outline-kernels --segops-lower-errors=sink=device --segops-convert-kernels-to-nvvm=chip=sm_80 \
// RUN:   | FileCheck %s --check-prefix=NVVM --implicit-check-not=inline_asm

// OUTLINE: segops_internal.launch_kernel "add_0" blocks(%arg0) threads(%c1) shared(%c0)
// OUTLINE: gpu.module @segops.kernels
// OUTLINE: gpu.func @add_0

// ERRORS: segops.checks = ["{{.*}}kernels.mlir:[[#]]:7", "thread {0} is late"]
// ERRORS: gpu.func @add_0(%[[STATUS:.*]]: !llvm.ptr, %[[LAUNCH:arg1]]: i64
// ERRORS: %[[FIELD:.*]] = llvm.getelementptr %[[STATUS]]
// ERRORS: %[[FAILED:.*]] = llvm.load %[[FIELD]] atomic syncscope("block") monotonic
// ERRORS: arith.cmpi ult, %[[FAILED]], %[[LAUNCH]]
// ERRORS: %[[SKIPS:.*]] = arith.ori
// ERRORS-NEXT: cf.cond_br %[[SKIPS]]
// ERRORS: llvm.atomicrmw umin
// ERRORS: gpu.barrier

// NVVM: llvm.func @__nv_expf
// NVVM: nvvm.barrier
// NVVM: llvm.intr.sqrt
// NVVM: llvm.call @__nv_expf
// NVVM-COUNT-2: llvm.atomicrmw fadd {{.*}} syncscope("device") monotonic : !llvm.ptr, f32
func.func @main(%n: index, %x: f32, %sums: memref<2xf32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) function(@add) {
    %ok = segops_internal.attempt %bx {
      %early = arith.cmpi ult, %bx, %c1 : index
      segops_internal.check %early, "thread {0} is late"(%bx)
      segops_internal.yield
    }
    gpu.barrier
    %root = math.sqrt %x : f32
    %power = math.exp %x : f32
    %pair = vector.from_elements %root, %power : vector<2xf32>
    segops_internal.atomic addf %pair, %sums[%tx] : vector<2xf32>, memref<2xf32>
    gpu.terminator
  }
  return
}
