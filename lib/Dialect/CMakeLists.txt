# The public dialect loads the internal one, so they are one library.
add_segops_library(SegopsDialect
  IR/Dialect.cpp
  IR/GatherOp.cpp
  IR/GroupedOps.cpp
  IR/Options.cpp
  IR/ScatterOps.cpp
  IR/SegmentOps.cpp
  IR/Shapes.cpp
  IR/SparseOps.cpp
  Internal/Dialect.cpp
  Internal/Plumbing.cpp
  Internal/Primitives.cpp)
