add_segops_library(SegopsTransforms
  BufferizableOpInterfaceImpl.cpp
  ConvertStrings.cpp
  Decompose/Decompose.cpp
  Decompose/Preconditions.cpp
  Decompose/ScatterOps.cpp
  Decompose/SegmentOps.cpp
  Decompose/SparseOps.cpp
  DefineEntryPoints.cpp
  EraseSigns.cpp
  ExpandStringConstants.cpp
  ExpandUpstreamOps.cpp
  GuardUpstreamOps.cpp
  RearrangeSpans.cpp
  Ties.cpp
  LINK SegopsCodegen)
