// RUN: segops-opt %s --segops-to-gpu-loops | FileCheck %s --check-prefix=LOOPS
// RUN: segops-opt %s --segops-to-nvvm="chip=sm_90" | FileCheck %s --check-prefix=NVVM --implicit-check-not=memref. --implicit-check-not=arith.
// RUN: segops-opt %s --segops-to-nvvm="deterministic=true" | FileCheck %s --check-prefix=ORDERED --implicit-check-not="atomicrmw fadd"
// RUN: env CUDA_ROOT=%t.none segops-opt %s --segops-to-nvvm="chip=sm_90 format=ptx" | FileCheck %s --check-prefix=PTX
// RUN: env CUDA_ROOT=%t.none not segops-opt %s --segops-to-nvvm="format=cubin" 2>&1 | FileCheck %s --check-prefix=CUBIN
// RUN: sed s/math.absf/math.exp/ %s | env CUDA_ROOT=%t.none not segops-opt --segops-to-nvvm="format=ptx" 2>&1 | FileCheck %s --check-prefix=LIBDEVICE
// RUN: not segops-opt %s --segops-to-nvvm="chip=sm_70" 2>&1 | FileCheck %s --check-prefix=CHIP
// RUN: not segops-opt %s --segops-to-nvvm="format=elf" 2>&1 | FileCheck %s --check-prefix=FORMAT

// The tensor between the two ops, which is returned and so not fused, stays on
// the device, and the host never waits.
// LOOPS-NOT: {{memref.alloc|segops_internal.device_load}}
// LOOPS: gpu.alloc
// LOOPS: gpu.launch {{.*}} function(@linalg)
// LOOPS: gpu.launch {{.*}} function(@reduce_global)
// LOOPS: segops_internal.atomic addf {{.*}} : f64, memref<?x64xf64>
// LOOPS: gpu.launch {{.*}} function(@reduce_ordered)
// LOOPS: vector.load {{.*}} vector<4xf32>
// LOOPS-NOT: {{memref.alloc|segops_internal.device_load}}
// LOOPS: segops_internal.publish {{.*}} on_device

// NVVM: llvm.call @segopsLaunchKernel
// NVVM: gpu.module @segops.kernels [#nvvm.target<O = 3, chip = "sm_90", features = "+ptx81">]
// NVVM: ld.global.cs.nc.v4.b32

// ORDERED: llvm.func @reduce_ordered

// PTX: gpu.binary @segops.kernels
// PTX-SAME: .target sm_90
// PTX-SAME: .extern .shared
// PTX-SAME: ld.global.cs.nc.v4.b32
// PTX-SAME: sqrt.rn.f32

// CUBIN: error: a cubin needs the CUDA Toolkit, but {{.*}}.none has no bin/ptxas; set CUDA_HOME
// LIBDEVICE: error: expf in a kernel needs the CUDA Toolkit
// CHIP: error: chip 'sm_70' is not one of sm_75, sm_80,
// FORMAT: error: format 'elf' is not one of nvvm, ptx, cubin
func.func @main(%data: tensor<?x64xf32>, %ids: tensor<?xi32>, %n: index) -> (tensor<?x64xf32>, tensor<?x64xf32>) {
  %sizes = math.absf %data : tensor<?x64xf32>
  %0 = segops.unsorted_segment_sqrt_n %sizes, %ids, %n : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
  return %0, %sizes : tensor<?x64xf32>, tensor<?x64xf32>
}
