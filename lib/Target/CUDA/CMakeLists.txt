add_segops_library(SegopsToGPU
  CopySpans.cpp
  GroupBy.cpp
  Items.cpp
  KeyedReduce/AtomicReduce.cpp
  KeyedReduce/KeyedReduce.cpp
  KeyedReduce/OrderedReduce.cpp
  KeyedReduce/Rows.cpp
  KeyedReduce/Table.cpp
  Launch.cpp
  LinalgToGPU.cpp
  Partition.cpp
  PlaceBuffers.cpp
  PrimitivesToGPU.cpp
  Scan.cpp
  Sort.cpp
  Warp.cpp
  LINK SegopsCodegen)
