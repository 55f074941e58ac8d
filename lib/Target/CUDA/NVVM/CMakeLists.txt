add_segops_library(SegopsToNVVM
  AtomicPatterns.cpp
  ConvertKernelsToNVVM.cpp
  OutlineKernels.cpp
  SerializeKernels.cpp
  StreamingLoads.cpp
  LINK SegopsToGPU)
