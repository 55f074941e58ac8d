add_segops_library(SegopsToLLVM
  ApproximateMath.cpp
  ConvertToLLVM.cpp
  DeferredKernels.cpp
  DevicePatterns.cpp
  EntryPoints.cpp
  LowerVectorOps.cpp
  OutlineTasks.cpp
  RuntimeCalls.cpp
  RuntimePatterns.cpp
  LINK SegopsTargetCommon)
