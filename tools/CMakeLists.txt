add_subdirectory(segops-opt)
add_subdirectory(segops-run)
