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

// RUN: not segops-opt %{pool} --segops-to-gpu-loops --segops-to-llvm 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: the module has been lowered to "gpu-loops", so it cannot be lowered to "cpu-loops"
