// The passes of the two steps for hosts, one at a time.

// RUN: segops-opt %s --segops-mark-host-ops | FileCheck %s --check-prefix=MARKED
// MARKED: linalg.abs {segops.host}
// MARKED-NEXT: segops.unsorted_segment_max
// MARKED-NOT: segops.host
// MARKED-NEXT: return {segops.host}

// RUN: segops-opt %s --segops-mark-host-ops --segops-unmark-host-ops | FileCheck %s --check-prefix=UNMARKED \
// RUN:   --implicit-check-not=segops.host
// UNMARKED: linalg.abs

// RUN: segops-opt %s --segops-mark-host-ops --segops-decompose --segops-hand-over \
// RUN:   | FileCheck %s --check-prefix=HANDED --implicit-check-not=tensor.bitcast
// HANDED: linalg.abs {segops.host}
// HANDED: segops_internal.sign_cast
// HANDED: segops_internal.keyed_reduce

// RUN: segops-opt %s --segops-prepare --one-shot-bufferize='bufferize-function-boundaries \
// RUN:   function-boundary-type-conversion=identity-layout-map' --canonicalize --segops-extract-kernels -o %t
// RUN: FileCheck %s --input-file=%t --check-prefix=KERNELS --implicit-check-not=segops_internal.keyed_reduce
// KERNELS: func.func @main
// KERNELS: linalg.abs
// KERNELS: call @segops.
// KERNELS: segops_internal.launch

// RUN: segops-opt %t --segops-lower-errors='sink=handler handler=fail' \
// RUN:   | FileCheck %s --check-prefix=HANDLER --implicit-check-not=segops_internal.check
// HANDLER: call @fail(

// RUN: segops-opt %t --segops-lower-for-host | FileCheck %s --check-prefix=HOST --implicit-check-not=segops_internal.launch
// HOST: scf.parallel

func.func @main(%x: tensor<4xf32>, %data: tensor<?x4xui8>, %ids: tensor<?xi32>, %n: index)
    -> (tensor<4xf32>, tensor<?x4xui8>) {
  %0 = linalg.abs ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %1 = segops.unsorted_segment_max %data, %ids, %n : tensor<?x4xui8>, tensor<?xi32> -> tensor<?x4xui8>
  return %0, %1 : tensor<4xf32>, tensor<?x4xui8>
}
