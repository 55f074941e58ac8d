add_segops_library(SegopsToNVVM
  AtomicPatterns.cpp
  ConvertKernelsToNVVM.cpp
  OutlineKernels.cpp
  SerializeKernels.cpp
  LINK SegopsTargetCommon)
