add_segops_library(SegopsCompiler
  Jit.cpp
  LINK SegopsPipelines SegopsRuntime)
