# The public dialect loads the internal one, so they are one library.
add_segops_library(SegopsDialect
  Internal/Dialect.cpp
  Internal/Plumbing.cpp
  Internal/Primitives.cpp
  IR/Canonicalize.cpp
  IR/Constants.cpp
  IR/Dialect.cpp
  IR/GatherOp.cpp
  IR/GroupedOps.cpp
  IR/Options.cpp
  IR/ScatterOps.cpp
  IR/SegmentOps.cpp
  IR/Shapes.cpp
  IR/SparseOps.cpp
  IR/StringOps.cpp)
