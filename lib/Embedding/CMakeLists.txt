add_segops_library(SegopsToHost
  Allocations.cpp
  HandOver.cpp
  Imports.cpp
  Kernels.cpp
  LiveBuffers.cpp
  LowerForHost.cpp
  MarkHostOps.cpp
  Tasks.cpp
  LINK SegopsToCPU)
