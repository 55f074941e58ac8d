add_segops_library(SegopsEmulator
  Block.cpp
  DeviceMemory.cpp
  Driver.cpp
  Fiber.cpp
  Intrinsics.cpp
  Module.cpp)
# A fortified longjmp refuses to change stacks.
set_source_files_properties(Fiber.cpp PROPERTIES
  COMPILE_OPTIONS -U_FORTIFY_SOURCE SKIP_PRECOMPILE_HEADERS ON)
