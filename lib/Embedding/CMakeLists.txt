add_segops_library(SegopsToHost
  Allocations.cpp
  GPU/LowerLaunchesForHost.cpp
  GPU/PlaceHostBuffers.cpp
  GPU/QueueDeviceOps.cpp
  GPU/Transfers.cpp
  HandOver.cpp
  Imports.cpp
  Kernels.cpp
  LiveBuffers.cpp
  LowerForHost.cpp
  MarkHostOps.cpp
  Tasks.cpp
  LINK SegopsToCPU SegopsToNVVM)
