add_segops_library(SegopsDialect
  Dialect.cpp
  Plumbing.cpp
  Primitives.cpp
  ScatterOps.cpp
  SegmentOps.cpp
  Shapes.cpp
  SparseOps.cpp)
