add_segops_library(SegopsPipelines
  ExtractKernels.cpp
  Pipelines.cpp
  Registration.cpp
  LINK SegopsImport SegopsToCPU SegopsToGPU SegopsToHost SegopsToLLVM SegopsToLoops
    SegopsToNVVM SegopsTransforms)
