// A training step stores no row for each edge. With 50,000 edges and 256 columns those
// would take 51 MB, and a peak of seven digits is under 10 MB.

// RUN: segops-opt %s --segops-differentiate=function=gat --segops-differentiate=function=pool -o %t
// DEFINE: %{step} = segops-run %t --input=50000 --input=8 --trace --threads=2
// RUN: %{step} --function=train_gat 2>&1 | FileCheck %s
// RUN: %{step} --function=train_pool 2>&1 | FileCheck %s
// RUN: %{step} --function=train_gat --target=cuda-emulated 2>&1 | FileCheck %s
// RUN: %{step} --function=train_pool --target=cuda-emulated 2>&1 | FileCheck %s
// CHECK: peak memory {{[0-9]{1,7} }}bytes

!ids = tensor<?xi64>
!heads = tensor<?x4xf32>
!rows = tensor<?x4x64xf32>
!table = tensor<?x256xf32>
#heads = affine_map<(e, h) -> (e, h)>
#rows = affine_map<(e, h, c) -> (e, h, c)>

func.func private @gat(%h: !rows, %a: !heads, %b: !heads, %src: !ids, %dst: !ids) -> !rows {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant 0.2 : f32
  %n = tensor.dim %h, %c0 : !rows
  %from = segops.gather %a[%src] : !heads, !ids -> !heads
  %to = segops.gather %b[%dst] : !heads, !ids -> !heads
  %scores = linalg.generic {indexing_maps = [#heads, #heads, #heads], iterator_types = ["parallel", "parallel"]}
      ins(%from, %to : !heads, !heads) outs(%from : !heads) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %sum = arith.addf %x, %y : f32
    %leak = arith.mulf %sum, %slope : f32
    %positive = arith.cmpf ogt, %sum, %zero : f32
    %score = arith.select %positive, %sum, %leak : f32
    linalg.yield %score : f32
  } -> !heads
  %alpha = segops.unsorted_segment_softmax %scores, %dst, %n : !heads, !ids -> !heads
  %rows = segops.gather %h[%src] : !rows, !ids -> !rows
  %messages = linalg.generic {indexing_maps = [affine_map<(e, h, c) -> (e, h)>, #rows, #rows],
                              iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%alpha, %rows : !heads, !rows) outs(%rows : !rows) {
  ^bb0(%weight: f32, %x: f32, %out: f32):
    %message = arith.mulf %weight, %x : f32
    linalg.yield %message : f32
  } -> !rows
  %result = segops.unsorted_segment_sum %messages, %dst, %n : !rows, !ids -> !rows
  return %result : !rows
}

func.func private @pool(%x: !table, %src: !ids, %dst: !ids) -> !table {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !table
  %rows = segops.gather %x[%src] : !table, !ids -> !table
  %result = segops.unsorted_segment_max %rows, %dst, %n : !table, !ids -> !table
  return %result : !table
}

func.func private @gat_forward(!rows, !heads, !heads, !ids, !ids) -> (!rows, !heads)
func.func private @gat_backward(!rows, !heads, !heads, !ids, !ids, !rows, !heads, !rows) -> (!rows, !heads, !heads)
func.func private @pool_forward(!table, !ids, !ids) -> !table
func.func private @pool_backward(!table, !ids, !ids, !table, !table) -> !table

func.func private @make_graph(%edges: index, %nodes: index) -> (!table, !ids, !ids) {
  %x = tensor.generate %nodes {
  ^bb0(%i: index, %j: index):
    %integer = arith.index_cast %i : index to i32
    %real = arith.sitofp %integer : i32 to f32
    tensor.yield %real : f32
  } : !table
  %ends = tensor.generate %edges {
  ^bb0(%side: index, %i: index):
    %shifted = arith.shrui %i, %side : index
    %node = arith.remui %shifted, %nodes : index
    %id = arith.index_cast %node : index to i64
    tensor.yield %id : i64
  } : tensor<2x?xi64>
  %src = tensor.extract_slice %ends[0, 0] [1, %edges] [1, 1] : tensor<2x?xi64> to !ids
  %dst = tensor.extract_slice %ends[1, 0] [1, %edges] [1, 1] : tensor<2x?xi64> to !ids
  return %x, %src, %dst : !table, !ids, !ids
}

func.func @train_gat(%edges: index, %nodes: index) -> (!rows, !heads, !heads) {
  %x, %src, %dst = call @make_graph(%edges, %nodes) : (index, index) -> (!table, !ids, !ids)
  %h = tensor.expand_shape %x [[0], [1, 2]] output_shape [%nodes, 4, 64] : !table into !rows
  %a = tensor.extract_slice %x[0, 0] [%nodes, 4] [1, 1] : !table to !heads
  %out, %alpha = call @gat_forward(%h, %a, %a, %src, %dst) : (!rows, !heads, !heads, !ids, !ids) -> (!rows, !heads)
  %0:3 = call @gat_backward(%h, %a, %a, %src, %dst, %out, %alpha, %out)
      : (!rows, !heads, !heads, !ids, !ids, !rows, !heads, !rows) -> (!rows, !heads, !heads)
  return %0#0, %0#1, %0#2 : !rows, !heads, !heads
}

func.func @train_pool(%edges: index, %nodes: index) -> !table {
  %x, %src, %dst = call @make_graph(%edges, %nodes) : (index, index) -> (!table, !ids, !ids)
  %out = call @pool_forward(%x, %src, %dst) : (!table, !ids, !ids) -> !table
  %0 = call @pool_backward(%x, %src, %dst, %out, %out) : (!table, !ids, !ids, !table, !table) -> !table
  return %0 : !table
}
