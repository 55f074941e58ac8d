add_segops_library(SegopsCompiler
  Cache.cpp
  Compile.cpp
  Descriptor.cpp
  Jit.cpp
  Object.cpp
  LINK SegopsEmulator SegopsPipelines SegopsRuntime)
