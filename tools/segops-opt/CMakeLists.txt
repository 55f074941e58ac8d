add_executable(segops-opt segops-opt.cpp)
target_link_libraries(segops-opt PRIVATE SegopsPipelines)
segops_use_mlir(segops-opt)
