add_segops_library(SegopsCompiler
  Cache.cpp
  Compile.cpp
  Context.cpp
  DebugInfo.cpp
  Descriptor.cpp
  ForkGuard.cpp
  Jit.cpp
  Object.cpp
  Rewrites.cpp
  Settings.cpp
  Source.cpp
  LINK SegopsEmulator SegopsPipelines SegopsRuntime)
