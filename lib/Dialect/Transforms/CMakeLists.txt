add_segops_library(SegopsTransforms
  BufferizableOpInterfaceImpl.cpp
  ConvertStrings.cpp
  Decompose/Decompose.cpp
  Decompose/Preconditions.cpp
  Decompose/ScatterOps.cpp
  Decompose/SegmentOps.cpp
  Decompose/SparseBincount.cpp
  Decompose/SparseSplit.cpp
  Decompose/SparseTensor.cpp
  DefineEntryPoints.cpp
  EraseSigns.cpp
  ExpandStringConstants.cpp
  ExpandUpstreamOps.cpp
  GuardUpstreamOps.cpp
  RearrangeSpans.cpp
  Ties.cpp
  LINK SegopsCodegen)
