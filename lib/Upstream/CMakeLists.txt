# Each file works around a fault or a gap of MLIR or LLVM 22.
add_segops_library(SegopsUpstream
  Casts.cpp
  CheckLoops.cpp
  ExpandBF16.cpp
  ExpM1ToLibm.cpp
  LowerExpandShape.cpp
  MoveInits.cpp
  Optimize.cpp
  Reshapes.cpp
  Resources.cpp
  LINK SegopsCodegen)
