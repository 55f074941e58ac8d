// Each function has buffers of its own when its op fails, and writes to %ref only if it succeeds.

!ref = memref<?x16xf32>
!rows = tensor<?x16xf32>
!ids = tensor<?xi32>
!strings = tensor<?x!segops.string>

func.func private @publish(%x: f32, %ref: !ref) {
  %c0 = arith.constant 0 : index
  memref.store %x, %ref[%c0, %c0] : !ref
  return
}

func.func private @count(%ref: !ref) -> index {
  %c0 = arith.constant 0 : index
  %n = memref.dim %ref, %c0 : !ref
  return %n : index
}

func.func private @to_sparse(%ids: !ids, %ref: !ref) -> (tensor<?x1xi64>, tensor<1xi64>) {
  %c0 = arith.constant 0 : index
  %length = tensor.dim %ids, %c0 : !ids
  %wide = arith.extsi %ids : !ids to tensor<?xi64>
  %indices = tensor.expand_shape %wide [[0, 1]] output_shape [%length, 1] : tensor<?xi64> into tensor<?x1xi64>
  %n = call @count(%ref) : (!ref) -> index
  %size = arith.index_cast %n : index to i64
  %shape = tensor.from_elements %size : tensor<1xi64>
  return %indices, %shape : tensor<?x1xi64>, tensor<1xi64>
}

func.func @sqrt_n(%ref: !ref, %ids: !ids, %rows: !rows) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %n = call @count(%ref) : (!ref) -> index
  %squares = arith.mulf %rows, %rows : !rows
  %pooled = segops.unsorted_segment_sqrt_n %squares, %ids, %n : !rows, !ids -> !rows
  %x = tensor.extract %pooled[%c0, %c0] : !rows
  call @publish(%x, %ref) : (f32, !ref) -> ()
  return
}

func.func @scatter_min(%ref: !ref, %ids: !ids, %rows: !rows) attributes {llvm.emit_c_interface} {
  %old = bufferization.to_tensor %ref restrict writable : !ref to !rows
  %squares = arith.mulf %rows, %rows : !rows
  %new = segops.scatter_min %old[%ids], %squares : !rows, !ids, !rows -> !rows
  bufferization.materialize_in_destination %new in writable %ref : (!rows, !ref) -> ()
  return
}

func.func @bincount(%ref: !ref, %ids: !ids, %rows: !rows) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %n = call @count(%ref) : (!ref) -> index
  %indices, %shape = call @to_sparse(%ids, %ref) : (!ids, !ref) -> (tensor<?x1xi64>, tensor<1xi64>)
  %weights = arith.sitofp %ids : !ids to tensor<?xf32>
  %bins = segops.sparse_bincount %indices, %ids, %shape, %n, %weights
      : tensor<?x1xi64>, !ids, tensor<1xi64>, tensor<?xf32> -> tensor<?xf32>
  %x = tensor.extract %bins[%c0] : tensor<?xf32>
  call @publish(%x, %ref) : (f32, !ref) -> ()
  return
}

func.func @split(%ref: !ref, %ids: !ids, %rows: !rows) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %indices, %shape = call @to_sparse(%ids, %ref) : (!ids, !ref) -> (tensor<?x1xi64>, tensor<1xi64>)
  %values = arith.sitofp %ids : !ids to tensor<?xf32>
  %i:2, %v:2, %s:2 = segops.sparse_split %c0, %indices, %values, %shape into 2
      : tensor<?x1xi64>, tensor<?xf32>, tensor<1xi64> -> tensor<?x1xi64>, tensor<?xf32>, tensor<1xi64>
  %x = tensor.extract %v#1[%c0] : tensor<?xf32>
  call @publish(%x, %ref) : (f32, !ref) -> ()
  return
}

func.func @join(%ref: !ref, %ids: !ids, %rows: !rows) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = call @count(%ref) : (!ref) -> index
  %length = tensor.dim %ids, %c0 : !ids
  %more = arith.addi %length, %c1 : index
  %offsets = tensor.generate %more {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  %bytes = arith.trunci %ids : !ids to tensor<?xi8>
  %words = segops.strings_from_offsets %offsets, %bytes : tensor<?xindex>, tensor<?xi8> -> !strings
  %lines = segops.unsorted_segment_join %words, %ids, %n {separator = "%s"} : !strings, !ids -> !strings
  %ends, %text = segops.strings_to_offsets %lines : !strings -> tensor<?xi64>, tensor<?xi8>
  %byte = tensor.extract %text[%c0] : tensor<?xi8>
  %x = arith.sitofp %byte : i8 to f32
  call @publish(%x, %ref) : (f32, !ref) -> ()
  return
}

func.func private @step(%rows: !rows, %ids: !ids, %n: index) -> !rows attributes {no_inline} {
  %sums = segops.unsorted_segment_sum %rows, %ids, %n : !rows, !ids -> !rows
  %spread = segops.gather %sums[%ids] : !rows, !ids -> !rows
  return %spread : !rows
}

// It fails in a callee, in the last turn of a loop that carries a buffer.
func.func @loop(%ref: !ref, %ids: !ids, %rows: !rows) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %n = call @count(%ref) : (!ref) -> index
  %last = scf.for %turn = %c0 to %c3 step %c1 iter_args(%x = %rows) -> !rows {
    %left = arith.subi %c3, %turn : index
    %spare = arith.muli %left, %left : index
    %size = arith.addi %n, %spare : index
    %y = func.call @step(%x, %ids, %size) : (!rows, !ids, index) -> !rows
    scf.yield %y : !rows
  }
  %x = tensor.extract %last[%c0, %c0] : !rows
  call @publish(%x, %ref) : (f32, !ref) -> ()
  return
}
