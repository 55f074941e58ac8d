add_segops_library(SegopsTargetCommon
  Reduction.cpp
  ToLLVM.cpp
  LINK SegopsUpstream)
