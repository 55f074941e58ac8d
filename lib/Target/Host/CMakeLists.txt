add_segops_library(SegopsToHost
  Allocations.cpp
  Errors.cpp
  Imports.cpp
  Kernels.cpp
  LiveBuffers.cpp
  LowerForHost.cpp
  Tasks.cpp
  LINK SegopsToCPU)
