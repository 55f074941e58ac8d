add_segops_library(SegopsToCPU
  CopySpans.cpp
  GroupBy.cpp
  KeyedReduce/Accumulate.cpp
  KeyedReduce/KeyedReduce.cpp
  KeyedReduce/Partition.cpp
  KeyedReduce/Plan.cpp
  KeyedReduce/Schedule.cpp
  KeyedReduce/Survey.cpp
  LinalgToCPU.cpp
  PrimitivesToCPU.cpp
  Scan.cpp
  Tasks.cpp
  LINK SegopsCodegen)
