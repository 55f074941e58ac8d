add_segops_library(SegopsImport
  Import.cpp
  Raise.cpp
  SegmentOps.cpp
  ShapeOps.cpp
  Stubs.cpp
  LINK SegopsCodegen)
