// All five ops on a text. demo.py prepares the inputs and reads the results.
//
// The text is a sparse matrix: a row per line, a column per place in the line,
// and each word's number in the vocabulary as the value.

!places = tensor<?x2xi64>
!ids = tensor<?xi32>
!shape = tensor<2xi64>
!vectors = tensor<?x64xf32>
!strings = tensor<?x!segops.string>

// Two shards, each with half of the lines.
func.func @shard(%places: !places, %ids: !ids, %shape: !shape)
    -> (!places, !places, !ids, !ids, !shape, !shape) {
  %rows = arith.constant 0 : index
  %p:2, %i:2, %s:2 = segops.sparse_split %rows, %places, %ids, %shape into 2
      : !places, !ids, !shape -> !places, !ids, !shape
  return %p#0, %p#1, %i#0, %i#1, %s#0, %s#1 : !places, !places, !ids, !ids, !shape, !shape
}

// How often each word occurs. Without the columns, all lines count together.
func.func @count(%places: !places, %ids: !ids, %shape: !shape, %distinct: index) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %places, %c0 : !places
  %lines = tensor.extract_slice %places[0, 0] [%n, 1] [1, 1] : !places to tensor<?x1xi64>
  %height = tensor.extract_slice %shape[0] [1] [1] : !shape to tensor<1xi64>
  %unweighted = tensor.empty() : tensor<0xi64>
  %counts = segops.sparse_bincount %lines, %ids, %height, %distinct, %unweighted
      : tensor<?x1xi64>, !ids, tensor<1xi64>, tensor<0xi64> -> tensor<?xi64>
  return %counts : tensor<?xi64>
}

// The first line that has each word.
func.func @first_line(%ids: !ids, %line_of: tensor<?xi64>, %distinct: index) -> tensor<?xi64> {
  %never = arith.constant 0x7FFFFFFFFFFFFFFF : i64
  %unseen = tensor.splat %never[%distinct] : tensor<?xi64>
  %first = segops.scatter_min %unseen[%ids], %line_of
      : tensor<?xi64>, !ids, tensor<?xi64> -> tensor<?xi64>
  return %first : tensor<?xi64>
}

// A vector for each line, from a vector for each of its words.
func.func @pool(%vectors: !vectors, %line_of: tensor<?xi64>, %lines: index) -> !vectors {
  %pooled = segops.unsorted_segment_sqrt_n %vectors, %line_of, %lines
      : !vectors, tensor<?xi64> -> !vectors
  return %pooled : !vectors
}

func.func @join(%words: !strings, %line_of: tensor<?xi64>, %lines: index) -> !strings {
  %joined = segops.unsorted_segment_join %words, %line_of, %lines {separator = " "}
      : !strings, tensor<?xi64> -> !strings
  return %joined : !strings
}

func.func @main(%words: !strings, %places: !places, %ids: !ids, %shape: !shape,
                %vectors: !vectors, %lines: index, %distinct: index)
    -> (!ids, !ids, tensor<?xi64>, tensor<?xi64>, !vectors, !strings) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %places, %c0 : !places
  %line_of = tensor.extract_slice %places[0, 0] [%n, 1] [1, 1] : !places to tensor<?xi64>

  %p:2, %i:2, %s:2 = call @shard(%places, %ids, %shape)
      : (!places, !ids, !shape) -> (!places, !places, !ids, !ids, !shape, !shape)
  %top = call @count(%p#0, %i#0, %s#0, %distinct) : (!places, !ids, !shape, index) -> tensor<?xi64>
  %bottom = call @count(%p#1, %i#1, %s#1, %distinct) : (!places, !ids, !shape, index) -> tensor<?xi64>
  %counts = arith.addi %top, %bottom : tensor<?xi64>

  %first = call @first_line(%ids, %line_of, %distinct) : (!ids, tensor<?xi64>, index) -> tensor<?xi64>
  %pooled = call @pool(%vectors, %line_of, %lines) : (!vectors, tensor<?xi64>, index) -> !vectors
  %joined = call @join(%words, %line_of, %lines) : (!strings, tensor<?xi64>, index) -> !strings
  return %i#0, %i#1, %counts, %first, %pooled, %joined
      : !ids, !ids, tensor<?xi64>, tensor<?xi64>, !vectors, !strings
}
