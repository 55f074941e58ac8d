add_segops_library(SegopsCompiler
  Cache.cpp
  Compile.cpp
  DebugInfo.cpp
  Descriptor.cpp
  Jit.cpp
  Object.cpp
  Source.cpp
  LINK SegopsEmulator SegopsPipelines SegopsRuntime)
