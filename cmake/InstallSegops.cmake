include(CMakePackageConfigHelpers)

set(package_dir lib/cmake/segops)
set(tools segops-compile segops-lsp-server segops-opt segops-run)
set_target_properties(${tools} SegopsPlugin PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON INTERFACE_LINK_LIBRARIES "")
set_target_properties(SegopsC PROPERTIES EXPORT_NAME C)
set_target_properties(SegopsPlugin PROPERTIES EXPORT_NAME Plugin)
install(TARGETS SegopsC SegopsPlugin ${tools} EXPORT SegopsCTargets
  LIBRARY DESTINATION lib RUNTIME DESTINATION bin)

# Users name the first four; the rest are what those link.
foreach(name CAPIDialect Compiler Dialect Pipelines
    Codegen Emulator Errors Import MLIR Runtime TargetCommon ToCPU ToGPU ToHost ToLLVM
    ToLoops ToNVVM Transforms Upstream)
  set_target_properties(Segops${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS Segops${name} EXPORT SegopsTargets
    ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
endforeach()

install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION include
  FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)

foreach(targets SegopsCTargets SegopsTargets)
  install(EXPORT ${targets} NAMESPACE Segops:: DESTINATION ${package_dir})
endforeach()
configure_package_config_file(cmake/SegopsConfig.cmake.in SegopsConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(SegopsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/SegopsConfig.cmake ${PROJECT_BINARY_DIR}/SegopsConfigVersion.cmake
  DESTINATION ${package_dir})
