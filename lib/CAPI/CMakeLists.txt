add_segops_library(SegopsCAPIDialect Dialect.cpp LINK SegopsPipelines)
# libMLIR lacks the C API. The archive goes by path, as in AddSegops.cmake.
target_link_libraries(SegopsCAPIDialect PUBLIC
  ${LLVM_LIBRARY_DIR}/libMLIRCAPIIR.a SegopsMLIR)
