// The demo's program, which has all five ops, through each pipeline.
// DEFINE: %{text} = %S/../../examples/text/text.mlir

// RUN: segops-opt %{text} --segops-to-loops -o %t.loops.mlir
// RUN: mlir-opt %t.loops.mlir | FileCheck %s --check-prefix=LOOPS --implicit-check-not='segops{{[._]}}'
// LOOPS-DAG: scf.for
// LOOPS-DAG: linalg.generic
// LOOPS-DAG: cf.assert

// RUN: segops-opt %t.loops.mlir --segops-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=LLVM
// RUN: segops-opt %{text} --segops-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=LLVM
// RUN: segops-opt %{text} --segops-to-llvm=portable=true | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=LLVM --implicit-check-not=segopsParallelFor
// LLVM-NOT: {{@abort|@malloc|@memrefCopy}}
// LLVM: define void @main(ptr %0, ptr %1)
// LLVM-NOT: {{@abort|@malloc|@memrefCopy}}

// RUN: segops-opt %{text} --segops-to-cpu-loops | segops-opt | FileCheck %s --check-prefix=CPU --implicit-check-not=" llvm.{{(load|store|br|call )}}"
// CPU: scf.forall
// CPU: scf.for

// The portable loops run as they are, and still report their errors.
// RUN: segops-opt %S/../../examples/pool.mlir --segops-to-loops -o %t.pool.mlir
// RUN: segops-run %t.pool.mlir --input='[[1],[2]]' --input='[1,-1]' --input=2 | FileCheck %s --check-prefix=RESULT
// RESULT: tensor<2x1xf32> {{\[}}[0.0], [1.0]]
// RUN: not segops-run %t.pool.mlir --input='[[1]]' --input='[5]' --input=2 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: error: segment id ? is not below num_segments, ? (needs 5 < 2)

// RUN: segops-opt %s --segops-to-cpu-loops | FileCheck %s --check-prefix=GUARDED
// RUN: segops-opt %s --segops-to-cpu-loops=guard-upstream-ops=false | not FileCheck %s --check-prefix=GUARDED
// GUARDED: tensor.extract: index
func.func @element(%t: tensor<?xf32>, %i: index) -> f32 {
  %0 = tensor.extract %t[%i] : tensor<?xf32>
  return %0 : f32
}
