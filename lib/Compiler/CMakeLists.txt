add_segops_library(SegopsCompiler
  Jit.cpp
  Kernels.cpp
  LINK SegopsEmulator SegopsPipelines SegopsRuntime)
