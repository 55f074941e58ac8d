// All five ops on a list of purchases: for each, a customer, a price and the name of a product.

!strings = tensor<?x!segops.string>

func.func private @output_f32(memref<?xf32>) attributes {llvm.emit_c_interface}
func.func private @output_i8(memref<?xi8>) attributes {llvm.emit_c_interface}

func.func @summarize(%best: memref<?xf32>, %customers: tensor<?xi64>, %prices: tensor<?xf32>,
                     %offsets: tensor<?xi32>, %bytes: tensor<?xi8>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %best, %c0 : memref<?xf32>

  // Each customer's best price so far is updated in place.
  %old = bufferization.to_tensor %best restrict writable : memref<?xf32> to tensor<?xf32>
  %new = segops.scatter_min %old[%customers], %prices
      : tensor<?xf32>, tensor<?xi64>, tensor<?xf32> -> tensor<?xf32>
  bufferization.materialize_in_destination %new in writable %best : (tensor<?xf32>, memref<?xf32>) -> ()

  %pooled = segops.unsorted_segment_sqrt_n %prices, %customers, %n
      : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
  "mini.output"(%pooled) : (tensor<?xf32>) -> ()

  %names = segops.strings_from_offsets %offsets, %bytes : tensor<?xi32>, tensor<?xi8> -> !strings
  %baskets = segops.unsorted_segment_join %names, %customers, %n {separator = "+"}
      : !strings, tensor<?xi64> -> !strings
  %ends, %text = segops.strings_to_offsets %baskets : !strings -> tensor<?xi64>, tensor<?xi8>
  %c1 = arith.constant 1 : index
  %end = tensor.extract %ends[%c1] : tensor<?xi64>
  %length = arith.index_cast %end : i64 to index
  %first = tensor.extract_slice %text[0] [%length] [1] : tensor<?xi8> to tensor<?xi8>
  "mini.output"(%first) : (tensor<?xi8>) -> ()

  // As a sparse vector, the prices are indexed by customer.
  %count = tensor.dim %customers, %c0 : tensor<?xi64>
  %indices = tensor.expand_shape %customers [[0, 1]] output_shape [%count, 1]
      : tensor<?xi64> into tensor<?x1xi64>
  %size = arith.index_cast %n : index to i64
  %shape = tensor.from_elements %size : tensor<1xi64>
  %spent = segops.sparse_bincount %indices, %customers, %shape, %n, %prices
      : tensor<?x1xi64>, tensor<?xi64>, tensor<1xi64>, tensor<?xf32> -> tensor<?xf32>
  "mini.output"(%spent) : (tensor<?xf32>) -> ()

  %i:2, %halves:2, %s:2 = segops.sparse_split %c0, %indices, %prices, %shape into 2
      : tensor<?x1xi64>, tensor<?xf32>, tensor<1xi64> -> tensor<?x1xi64>, tensor<?xf32>, tensor<1xi64>
  "mini.output"(%halves#1) : (tensor<?xf32>) -> ()
  return
}
