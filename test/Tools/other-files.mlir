// A file that is not for segops gets a message that says what it is.
// RUN: split-file %s %t && cd %t

// RUN: segops-opt plain.mlir --segops-to-llvm | not segops-run - 2>&1 | FileCheck %s --check-prefix=LLVM
// LLVM: has been lowered to the LLVM dialect. segops compiles from the start
// RUN: segops-opt plain.mlir --segops-to-cpu-loops | not segops-run - 2>&1 | FileCheck %s --check-prefix=LOOPS
// RUN: segops-opt plain.mlir --segops-to-gpu-loops | not segops-compile - -o x.so 2>&1 | FileCheck %s --check-prefix=LOOPS
// LOOPS: is the output of --segops-to-{{.}}pu-loops. segops compiles from the start
// RUN: segops-opt plain.mlir --segops-to-loops | segops-run - | FileCheck %s --check-prefix=RUNS
// RUNS: 7

// RUN: not segops-run torch.mlir 2>&1 | FileCheck %s --check-prefix=TORCH --implicit-check-not=allow-unreg
// TORCH: has the dialect 'torch', which segops does not read. Have torch-mlir lower it
// RUN: not segops-run onnx.mlir 2>&1 | FileCheck %s --check-prefix=OTHER --implicit-check-not=allow-unreg
// RUN: not segops-run custom.mlir 2>&1 | FileCheck %s --check-prefix=OTHER --implicit-check-not=allow-unreg
// RUN: segops-opt --allow-unregistered-dialect onnx.mlir --emit-bytecode | not segops-run - 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: which segops does not read
// RUN: not segops-run scan.mlir 2>&1 | FileCheck %s --check-prefix=SCAN
// SCAN: 'tm_tensor.scan' cannot be imported: of its dialect, segops has only the scatter

// RUN: not segops-run %S/../Compatibility/v1/export.pt2 2>&1 | FileCheck %s --check-prefix=ZIP
// ZIP: this is a zip archive
// RUN: not segops-run %S/../Compatibility/v1/saved_model/saved_model.pb 2>&1 | FileCheck %s --check-prefix=PROTO
// PROTO: may be a model of ONNX or a SavedModel
// RUN: segops-compile plain.mlir -o plain.o && not segops-run plain.o 2>&1 | FileCheck %s --check-prefix=ELF
// ELF: this is machine code

// RUN: not segops-run elided.mlir 2>&1 | FileCheck %s --check-prefix=ELIDED
// ELIDED: the file has no data for the resource '__elided__'
// RUN: not segops-run short.mlir 2>&1 | FileCheck %s --check-prefix=SHORT
// SHORT: the resource 'w' has 4 bytes, which are no 'tensor<9xf32>'
// RUN: segops-run flags.mlir | FileCheck %s --check-prefix=FLAGS
// FLAGS: [true, false, true]

//--- plain.mlir
func.func @main() -> tensor<i32> {
  %0 = arith.constant dense<7> : tensor<i32>
  return %0 : tensor<i32>
}

//--- torch.mlir
func.func @main(%x: !torch.vtensor<[2],f32>) {
  return
}

//--- onnx.mlir
"onnx.EntryPoint"() : () -> ()

//--- custom.mlir
mhlo.return

//--- scan.mlir
tm_tensor.scan dimension(0)

//--- elided.mlir
func.func @main() -> tensor<9xf32> {
  %0 = arith.constant dense_resource<__elided__> : tensor<9xf32>
  return %0 : tensor<9xf32>
}

//--- short.mlir
func.func @main() -> tensor<9xf32> {
  %0 = "stablehlo.constant"() {value = dense_resource<w> : tensor<9xf32>} : () -> tensor<9xf32>
  return %0 : tensor<9xf32>
}
{-# dialect_resources: {builtin: {w: "0x040000000000803F"}} #-}

//--- flags.mlir
func.func @main() -> tensor<3xi1> {
  %0 = arith.constant dense_resource<w> : tensor<3xi1>
  return %0 : tensor<3xi1>
}
{-# dialect_resources: {builtin: {w: "0x01000000010001"}} #-}
