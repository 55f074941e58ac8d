add_segops_library(SegopsToLoops
  KeyedReduce.cpp
  PrimitivesToLoops.cpp
  LINK SegopsTargetCommon)
