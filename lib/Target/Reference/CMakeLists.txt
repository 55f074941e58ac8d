add_segops_library(SegopsToLoops
  ChecksToAsserts.cpp
  KeyedReduce.cpp
  PrimitivesToLoops.cpp
  LINK SegopsCodegen)
