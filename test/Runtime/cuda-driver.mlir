// What --target=cuda says of each kind of driver.

// RUN: rm -rf %t && mkdir %t && touch %t/libcuda.so.1
// RUN: env LD_LIBRARY_PATH=%t not segops-run %s --target=cuda 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: cuda-driver.mlir:[[#]]:1: error: cannot load a CUDA driver; is one installed? {{.*}}libcuda.so.1

// DEFINE: %{run} = LD_LIBRARY_PATH=%stand_in not segops-run %s --target=cuda 2>&1
// RUN: env SEGOPS_STAND_IN=cuInit=100 %{run} | FileCheck %s --check-prefix=DEVICE
// DEVICE: error: the CUDA driver finds no device
// RUN: env SEGOPS_STAND_IN=cuInit=803 %{run} | FileCheck %s --check-prefix=INIT
// INIT: error: cuInit failed: the stand-in refuses (CUDA error 803)
// RUN: env SEGOPS_STAND_IN=chip=70 %{run} | FileCheck %s --check-prefix=CHIP
// CHIP: error: {{.*}} is sm_70, but segops needs sm_75 or later
// RUN: env SEGOPS_STAND_IN=version=11080 %{run} | FileCheck %s --check-prefix=VERSION
// VERSION: error: the driver is for CUDA 11.8, but segops needs 12.1 or later

// The stand-in cannot run PTX, and shows its target in the log.
// RUN: env SEGOPS_STAND_IN=chip=75 %{run} | FileCheck %s --check-prefix=PTX -DCHIP=75
// RUN: env SEGOPS_STAND_IN=chip=89 %{run} | FileCheck %s --check-prefix=PTX -DCHIP=80
// RUN: env SEGOPS_STAND_IN=chip=120 %{run} | FileCheck %s --check-prefix=PTX -DCHIP=90
// PTX: error: cannot load the kernels: cuModuleLoadDataEx failed: {{.*}}: .target sm_[[CHIP]]

// RUN: segops-run %s --target=cuda-emulated --input='[1,2]' --benchmark | FileCheck %s --check-prefix=TIMED
// TIMED: tensor<2xi32> [2, 4]
// TIMED-NEXT: median {{.*}} runs, on the emulated device, compiled in
func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {
  %0 = arith.addi %x, %x : tensor<?xi32>
  return %0 : tensor<?xi32>
}
