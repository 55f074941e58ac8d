add_segops_library(SegopsErrors
  AssertSink.cpp
  Branches.cpp
  DeviceSink.cpp
  HandlerSink.cpp
  LowerErrors.cpp
  ReadBackSink.cpp
  RuntimeSink.cpp
  LINK SegopsToHost SegopsToLLVM)
