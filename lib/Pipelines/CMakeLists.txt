add_segops_library(SegopsPipelines
  ExtractKernels.cpp
  Pipelines.cpp
  Registration.cpp
  RunStage.cpp
  LINK SegopsErrors SegopsImport SegopsToCPU SegopsToGPU SegopsToHost SegopsToLLVM
    SegopsToLoops SegopsToNVVM SegopsTransforms)
