add_segops_library(SegopsRunner
  Benchmark.cpp
  Elements.cpp
  Files.cpp
  Literal.cpp
  NpyReader.cpp
  NpyWriter.cpp
  Print.cpp
  Tensors.cpp
  Text.cpp
  segops-run.cpp
  LINK SegopsCompiler)

# The library holds `main`.
add_executable(segops-run ${SEGOPS_EMPTY_SOURCE})
target_link_libraries(segops-run PRIVATE SegopsRunner)

# For ./dev bundle.
add_executable(segops-run-static EXCLUDE_FROM_ALL ${SEGOPS_EMPTY_SOURCE})
target_link_libraries(segops-run-static PRIVATE SegopsRunner)
segops_make_self_contained(segops-run-static)
