add_segops_library(SegopsToLLVM
  AssertsToChecks.cpp
  ConvertToLLVM.cpp
  DevicePatterns.cpp
  EntryPoints.cpp
  ExpandBF16.cpp
  ExpM1ToLibm.cpp
  LowerErrors.cpp
  LowerExpandShape.cpp
  OutlineTasks.cpp
  RuntimeCalls.cpp
  RuntimePatterns.cpp
  LINK SegopsCodegen)
