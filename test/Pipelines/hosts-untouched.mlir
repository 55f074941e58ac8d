// With no segops op, the pipelines for hosts change nothing, though there is much to fold and fuse.

// RUN: segops-opt --allow-unregistered-dialect %s -o %t
// RUN: segops-opt --allow-unregistered-dialect %s --segops-prepare | diff %t -
// RUN: segops-opt --allow-unregistered-dialect %s --segops-expand-cpu=error-handler=fail | diff %t -
// RUN: segops-opt --allow-unregistered-dialect %s --segops-to-loops | diff %t -

#all = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>

func.func private @unused() { return }

func.func @scalars(%a: i32) -> i32 attributes {llvm.emit_c_interface} {
  %c1 = arith.constant 1 : i32
  %also = arith.constant 1 : i32
  %0 = arith.divsi %a, %c1 : i32
  %true = arith.constant true
  cf.assert %true, "holds"
  return %0 : i32
}

func.func @signs(%a: tensor<1xui8>) -> tensor<1xf32> {
  %0 = tosa.cast %a : (tensor<1xui8>) -> tensor<1xf32>
  %1 = tensor.bitcast %a : tensor<1xui8> to tensor<1xi8>
  return %0 : tensor<1xf32>
}

module @nested {
  func.func @sums(%t: tensor<?xf32>, %n: index, %init: tensor<?xf32>) -> tensor<?xf32> {
    %matrix = tensor.expand_shape %t [[0, 1]] output_shape [%n, %n] : tensor<?xf32> into tensor<?x?xf32>
    %picked = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%matrix : tensor<?x?xf32>) {
    ^bb0(%old: f32):
      %i = linalg.index 0 : index
      %x = tensor.extract %t[%i] : tensor<?xf32>
      linalg.yield %x : f32
    } -> tensor<?x?xf32>
    %sums = linalg.generic {indexing_maps = [#all, #rows], iterator_types = ["parallel", "reduction"]}
        ins(%picked : tensor<?x?xf32>) outs(%init : tensor<?xf32>) {
    ^bb0(%x: f32, %sum: f32):
      %new = arith.addf %sum, %x : f32
      linalg.yield %new : f32
    } -> tensor<?xf32>
    %0 = "host.op"(%sums) : (tensor<?xf32>) -> tensor<?xf32>
    return %0 : tensor<?xf32>
  }

  func.func @buffers(%a: memref<8xbf16>, %b: memref<8xbf16>) {
    memref.copy %a, %b : memref<8xbf16> to memref<8xbf16>
    scf.forall (%i) in (8) {
      linalg.copy ins(%a : memref<8xbf16>) outs(%b : memref<8xbf16>)
    }
    return
  }
}
