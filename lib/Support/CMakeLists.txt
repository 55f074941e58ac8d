add_segops_library(SegopsCodegen
  Combiner.cpp
  Emitter.cpp
  KeyOrder.cpp
  Numbers.cpp
  Products.cpp
  Reduction.cpp
  Regions.cpp
  Strings.cpp
  Tensors.cpp
  Types.cpp
  LINK SegopsDialect)
