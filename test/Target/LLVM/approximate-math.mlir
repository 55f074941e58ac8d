// RUN: segops-opt %s --segops-approximate-math | FileCheck %s

// CHECK-LABEL: @approximate
// CHECK-NOT: math.exp
// CHECK: math.fma
// CHECK-NOT: math.exp
// CHECK: return
func.func @approximate(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.exp %x fastmath<afn> : vector<8xf32>
  return %0 : vector<8xf32>
}

// CHECK-LABEL: @exact
// CHECK-COUNT-2: math.exp
func.func @exact(%x: f32, %y: f64) -> (f32, f64) {
  %0 = math.exp %x : f32
  %1 = math.exp %y fastmath<afn> : f64
  return %0, %1 : f32, f64
}
