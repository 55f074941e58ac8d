// The output of a pipeline can be given to a later one.
// DEFINE: %{text} = %S/../../examples/text/text.mlir
// DEFINE: %{pool} = %S/../../examples/pool.mlir

// RUN: segops-opt %{text} --segops-prepare | segops-opt --segops-to-loops | mlir-opt | FileCheck %s --check-prefix=LOOPS
// LOOPS: scf.for

// RUN: segops-opt %{text} --segops-to-cpu-loops | segops-opt --segops-to-llvm | mlir-translate --mlir-to-llvmir \
// RUN:   | FileCheck %s --check-prefix=CPU
// CPU-DAG: define void @main(ptr %0, ptr %1)
// CPU-DAG: call void @segopsParallelFor

// RUN: segops-opt %{text} --segops-to-gpu-loops | segops-opt --segops-to-nvvm | FileCheck %s --check-prefix=GPU
// RUN: segops-opt %{text} --segops-prepare | segops-opt --segops-to-nvvm | FileCheck %s --check-prefix=GPU
// GPU: llvm.call @segopsLaunchKernel

// DEFINE: %{inputs} = --input='[[1],[2]]' --input='[1,-1]' --input=2
// RUN: segops-opt %{pool} --segops-prepare | segops-run - %{inputs} | FileCheck %s --check-prefix=RESULT
// RESULT{LITERAL}: tensor<2x1xf32> [[0.0], [1.0]]

// DEFINE: %{sparse} = --input='[[3],[0],[2]]' --input='[1,2,3]' --input='[4]'
// RUN: segops-opt %s --segops-prepare | segops-run - %{sparse} | FileCheck %s --check-prefix=SPLIT
// RUN: segops-opt %s --segops-prepare --segops-to-loops | segops-run - %{sparse} | FileCheck %s --check-prefix=SPLIT
// SPLIT: [2]
// SPLIT-NEXT: [1, 3]
func.func @main(%indices: tensor<?x1xi64>, %values: tensor<?xui8>, %shape: tensor<1xi64>) -> (tensor<?xui8>, tensor<?xui8>) {
  %c0 = arith.constant 0 : index
  %i:2, %v:2, %s:2 = segops.sparse_split %c0, %indices, %values, %shape into 2
      : tensor<?x1xi64>, tensor<?xui8>, tensor<1xi64> -> tensor<?x1xi64>, tensor<?xui8>, tensor<1xi64>
  return %v#0, %v#1 : tensor<?xui8>, tensor<?xui8>
}

// RUN: not segops-opt %{pool} --segops-to-gpu-loops --segops-to-llvm 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: the module has been lowered to "gpu-loops", so it cannot be lowered to "cpu-loops"
