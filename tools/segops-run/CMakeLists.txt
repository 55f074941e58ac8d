add_segops_library(SegopsRunTool
  Benchmark.cpp
  Elements.cpp
  Files.cpp
  Literal.cpp
  NpyReader.cpp
  NpyWriter.cpp
  Print.cpp
  Tensors.cpp
  Text.cpp
  segops-run.cpp
  LINK SegopsToolSupport)
add_segops_tool(segops-run segopsRunMain SegopsRunTool)
