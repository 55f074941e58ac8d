add_segops_library(SegopsCompiler
  Cache.cpp
  Compile.cpp
  Context.cpp
  DebugInfo.cpp
  Descriptor.cpp
  ForkGuard.cpp
  Jit.cpp
  Machine.cpp
  Object.cpp
  Parse.cpp
  Rewrites.cpp
  Settings.cpp
  Source.cpp
  LINK SegopsEmulator SegopsPipelines SegopsRuntime)
