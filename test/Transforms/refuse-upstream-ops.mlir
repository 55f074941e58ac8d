// RUN: segops-opt %s --segops-guard-upstream-ops --split-input-file --verify-diagnostics

func.func @any_strides(%n: index) -> f32 {
  %buffer = memref.alloc() : memref<4xf32>
  // expected-error @+1 {{'memref.reinterpret_cast' op is not supported, since segops has no check that keeps it safe on bad data}}
  %view = memref.reinterpret_cast %buffer to offset: [0], sizes: [%n], strides: [1] : memref<4xf32> to memref<?xf32>
  %x = memref.load %view[%n] : memref<?xf32>
  return %x : f32
}

// -----

func.func @address(%address: i64) -> f32 {
  // expected-error @+1 {{'llvm.inttoptr' op is not supported}}
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %x = llvm.load %pointer : !llvm.ptr -> f32
  return %x : f32
}

// -----

func.func @stack(%n: index) {
  // expected-error @+1 {{'memref.alloca' op is not supported}}
  %buffer = memref.alloca(%n) : memref<?xf32>
  return
}

// -----

func.func @scalable(%x: f32) {
  // expected-error @+1 {{'vector.broadcast' op is not supported on scalable vectors}}
  %all = vector.broadcast %x : f32 to vector<[4]xf32>
  return
}
