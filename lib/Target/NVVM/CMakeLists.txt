add_segops_library(SegopsToNVVM
  AtomicPatterns.cpp
  ConvertKernelsToNVVM.cpp
  LowerKernelErrors.cpp
  OutlineKernels.cpp
  SerializeKernels.cpp
  LINK SegopsCodegen)
