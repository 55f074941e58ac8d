add_segops_library(SegopsToLLVM
  ApproximateExp.cpp
  AssertsToChecks.cpp
  ConvertToLLVM.cpp
  DeferredKernels.cpp
  DevicePatterns.cpp
  EntryPoints.cpp
  ExpandBF16.cpp
  ExpM1ToLibm.cpp
  LowerErrors.cpp
  LowerExpandShape.cpp
  LowerVectorOps.cpp
  OutlineTasks.cpp
  RuntimeCalls.cpp
  RuntimePatterns.cpp
  LINK SegopsCodegen)
