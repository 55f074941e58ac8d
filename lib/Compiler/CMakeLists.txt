add_segops_library(SegopsCompiler
  Cache.cpp
  Compile.cpp
  Context.cpp
  DebugInfo.cpp
  Descriptor.cpp
  ForkGuard.cpp
  Gradients.cpp
  Jit.cpp
  Object.cpp
  Source.cpp
  LINK SegopsEmulator SegopsPipelines SegopsRuntime)
