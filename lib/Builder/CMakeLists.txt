add_segops_library(SegopsCodegen
  Columns.cpp
  Combiner.cpp
  Emitter.cpp
  Generics.cpp
  ItemReader.cpp
  KeyOrder.cpp
  LoopHints.cpp
  Numbers.cpp
  Products.cpp
  Regions.cpp
  Scalar.cpp
  Strings.cpp
  Tensors.cpp
  Types.cpp
  LINK SegopsDialect)
