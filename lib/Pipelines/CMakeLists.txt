add_segops_library(SegopsPipelines
  Pipelines.cpp
  Registration.cpp
  LINK SegopsToCPU SegopsToLLVM SegopsToLoops SegopsTransforms)
