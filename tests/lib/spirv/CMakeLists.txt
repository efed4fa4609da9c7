pkg_check_modules(spirv_tools REQUIRED IMPORTED_TARGET SPIRV-Tools)

add_unit_test(spirv_test SOURCES debug_info_test.cc instrument_test.cc outputs_test.cc
  probes_test.cc resource_accesses_test.cc shared_writers_test.cc uninit_test.cc
  LIBRARIES shaderlog_spirv PkgConfig::spirv_tools)
target_compile_definitions(spirv_test PRIVATE WORKLOADS="${PROJECT_BINARY_DIR}/workloads")
add_dependencies(spirv_test vkplay) # For its shaders.
