add_segops_library(SegopsPipelines
  Pipelines.cpp
  Registration.cpp
  LINK SegopsToCPU SegopsToGPU SegopsToLLVM SegopsToLoops SegopsToNVVM
    SegopsTransforms)
