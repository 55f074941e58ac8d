// RUN: segops-opt --version | FileCheck %s --check-prefix=VERSION
// RUN: segops-run --version | FileCheck %s --check-prefix=VERSION
// VERSION: segops-{{opt|run}} {{[0-9]+\.[0-9]+\.[0-9]+}} (LLVM 22

// RUN: segops-opt --help | FileCheck %s --check-prefix=OPT-HELP
// OPT-HELP: --segops-to-llvm
// RUN: segops-run --help | FileCheck %s --check-prefix=RUN-HELP --implicit-check-not=polly
// RUN-HELP: --input=<VALUE>
// RUN-HELP: --threads=<N>

// DEFINE: %{good} = --input='[[1,255]]' --input='[0.1,"-inf",-0.0]'
// RUN: segops-run %s %{good} --benchmark --threads=3 | FileCheck %s
// RUN: segops-run - %{good} --benchmark --threads=3 < %s | FileCheck %s
// CHECK:      tensor<1x2xui8> {{\[}}[1, 255]]
// CHECK-NEXT: tensor<3xbf16> [0.1, -inf, -0.0]
// CHECK-NEXT: median {{[0-9.]+}} ms, least {{[0-9.]+}} ms, {{[0-9]+}} runs, {{[0-9.]+}} of 3 threads busy, compiled in

// DEFINE: %{fails} = not segops-run %s 2>>%t
// RUN: rm -f %t
// RUN: %{fails} --input=1
// ERRORS: command-line.mlir:{{[0-9]+}}:1: error: expected one --input per argument, 2, but found 1
// RUN: %{fails} %{good} --output=@%t.npy
// ERRORS: error: expected one --output per result, 2, but found 1
// RUN: %{fails} %{good} --output=x.npy
// ERRORS: error: expected --output=@FILE, but found --output=x.npy
// RUN: %{fails} --input='[[1,256]]' --input='[]'
// ERRORS: error: argument #0: expected element 1 to fit ui8, but found 256
// RUN: %{fails} --input='[[1,2],[3]]' --input='[]'
// ERRORS: error: argument #0: expected a list of length 2, but found [3]
// RUN: %{fails} --input='[1,2]' --input='[]'
// ERRORS: error: argument #0: expected a list for dimension 1, but found 1
// RUN: %{fails} --input='[[1,2,3]]' --input='[]'
// ERRORS: error: argument #0: expected tensor<?x2xui8>, but found tensor<1x3xui8>
// RUN: %{fails} --input='[]' --input='["x"]'
// ERRORS: error: argument #1: expected an element of type bf16, but found "x"
// RUN: %{fails} --input='[]' --input='[1e39]'
// ERRORS: error: argument #1: expected element 0 to fit bf16, but found 1e+39
// RUN: %{fails} --input=x.npy --input='[]'
// ERRORS: error: argument #0: neither @FILE nor JSON
// RUN: %{fails} --input=[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[ --input='[]'
// ERRORS: error: argument #0: lists nest more than 65 deep
// RUN: %{fails} --input=@%t.missing.npy --input='[]'
// ERRORS: missing.npy: No such file or directory
// RUN: %{fails} --function=other
// ERRORS: error: no function @other is defined; found @main, @free, @calls_out
// RUN: %{fails} --function=calls_out
// ERRORS: error: @outside is called, but has no body to compile
// RUN: %{fails} --threads=-1
// ERRORS: error: expected --threads to be in [0, 1024], but found -1
// RUN: %{fails} --target=cuda --lowering=portable
// ERRORS: error: --lowering=portable is for --target=cpu only
// RUN: FileCheck %s --check-prefix=ERRORS < %t

func.func @main(%a: tensor<?x2xui8>, %b: tensor<?xbf16>) -> (tensor<?x2xui8>, tensor<?xbf16>) {
  return %a, %b : tensor<?x2xui8>, tensor<?xbf16>
}

// A name from the C library is nothing special.
// RUN: segops-run %s --function=free --input=0 | FileCheck %s --check-prefix=FREE
// FREE: tensor<f32> 1.0
func.func private @free(%x: f32) -> f32 {
  %0 = math.exp %x : f32
  return %0 : f32
}

func.func private @outside()
func.func @calls_out() {
  call @outside() : () -> ()
  return
}
