# The public dialect loads the internal one, so they are one library.
add_segops_library(SegopsDialect
  Internal/Dialect.cpp
  Internal/Inputs.cpp
  Internal/Plumbing.cpp
  Internal/Primitives.cpp
  IR/Bytecode.cpp
  IR/Canonicalize.cpp
  IR/Dialect.cpp
  IR/IndexRules.cpp
  IR/Options.cpp
  IR/SegmentRules.cpp
  IR/Shapes.cpp
  IR/SparseRules.cpp
  IR/StringRules.cpp)
