add_segops_library(SegopsTargetCommon
  Reduction.cpp
  LINK SegopsUpstream)
