// RUN: mlir-opt %s --linalg-fuse-elementwise-ops | FileCheck %s --check-prefix=FAULT
// FAULT: linalg.generic {indexing_maps = [], iterator_types = ["parallel"]}

// RUN: segops-opt %s --segops-simplify --segops-fuse-elementwise | FileCheck %s
// CHECK: linalg.generic {{.*}} ins(%{{.*}} : tensor<4xi1>)
// CHECK: cf.assert

func.func @constant(%limit: i32) {
  %ids = arith.constant dense<3> : tensor<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%ids : tensor<4xi32>) {
  ^bb0(%id: i32):
    %ok = arith.cmpi ult, %id, %limit : i32
    cf.assert %ok, "an id is too large"
    linalg.yield
  }
  return
}
