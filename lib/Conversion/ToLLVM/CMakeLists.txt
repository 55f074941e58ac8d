add_segops_library(SegopsToLLVM
  AssertsToChecks.cpp
  ConvertToLLVM.cpp
  EntryPoints.cpp
  ExpandBF16.cpp
  LowerErrors.cpp
  LowerExpandShape.cpp
  OutlineTasks.cpp
  RuntimeCalls.cpp
  RuntimePatterns.cpp
  LINK SegopsCodegen)
