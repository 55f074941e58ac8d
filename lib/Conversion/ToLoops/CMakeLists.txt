add_segops_library(SegopsToLoops
  ChecksToAsserts.cpp
  PrimitivesToLoops.cpp
  LINK SegopsCodegen)
