// One layer of attention over the edges of a graph, with 4 heads of 16 columns.
// Each node attends to the nodes that have an edge to it.
//
//   segops-run examples/attention.mlir --input=@queries.npy --input=@keys.npy \
//       --input=@values.npy --input=@sources.npy --input=@targets.npy \
//       --output=@attended.npy
//
// The gathers fuse into the ops that read them. So the layer stores 4 numbers
// for each edge, and never a row of 64.

!Rows = tensor<?x4x16xf32>
!PerHead = tensor<?x4xf32>
!Nodes = tensor<?xi32>

#element = affine_map<(edge, head, column) -> (edge, head, column)>
#head = affine_map<(edge, head, column) -> (edge, head)>

func.func @main(%queries: !Rows, %keys: !Rows, %values: !Rows,
                %sources: !Nodes, %targets: !Nodes) -> !Rows {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.25 : f32
  %num_nodes = tensor.dim %queries, %c0 : !Rows
  %num_edges = tensor.dim %targets, %c0 : !Nodes

  // An edge's score is the dot product of its target's query and its source's key.
  %q = segops.gather %queries[%targets] : !Rows, !Nodes -> !Rows
  %k = segops.gather %keys[%sources] : !Rows, !Nodes -> !Rows
  %empty = tensor.empty(%num_edges) : !PerHead
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !PerHead) -> !PerHead
  %scores = linalg.generic {indexing_maps = [#element, #element, #head],
                            iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%q, %k : !Rows, !Rows) outs(%zeros : !PerHead) {
  ^bb0(%query: f32, %key: f32, %before: f32):
    %product = arith.mulf %query, %key : f32
    %scaled = arith.mulf %product, %scale : f32
    %after = arith.addf %before, %scaled : f32
    linalg.yield %after : f32
  } -> !PerHead

  %weights = segops.unsorted_segment_softmax %scores, %targets, %num_nodes
      : !PerHead, !Nodes -> !PerHead

  // A node's result is the weighted sum of its sources' values.
  %v = segops.gather %values[%sources] : !Rows, !Nodes -> !Rows
  %rows = tensor.empty(%num_edges) : !Rows
  %messages = linalg.generic {indexing_maps = [#element, #head, #element],
                              iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v, %weights : !Rows, !PerHead) outs(%rows : !Rows) {
  ^bb0(%value: f32, %weight: f32, %unused: f32):
    %message = arith.mulf %value, %weight : f32
    linalg.yield %message : f32
  } -> !Rows
  %attended = segops.unsorted_segment_sum %messages, %targets, %num_nodes
      : !Rows, !Nodes -> !Rows
  return %attended : !Rows
}
