add_executable(segops-run
  Benchmark.cpp
  Elements.cpp
  Files.cpp
  Literal.cpp
  NpyReader.cpp
  NpyWriter.cpp
  Print.cpp
  Tensors.cpp
  Text.cpp
  segops-run.cpp)
target_link_libraries(segops-run PRIVATE SegopsCompiler)
segops_use_mlir(segops-run)
