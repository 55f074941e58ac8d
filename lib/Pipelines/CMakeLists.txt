add_segops_library(SegopsPipelines
  Pipelines.cpp
  Registration.cpp
  LINK SegopsImport SegopsToCPU SegopsToGPU SegopsToLLVM SegopsToLoops SegopsToNVVM
    SegopsTransforms)
