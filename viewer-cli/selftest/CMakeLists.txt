add_executable(shaderlog_selftest dispatch.cc instance.cc main.cc)
add_shader(shaderlog_selftest selftest.comp ${CMAKE_CURRENT_BINARY_DIR}/selftest_shader.h --vn kSelftestShader)
target_include_directories(shaderlog_selftest SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(shaderlog_selftest PRIVATE shaderlog_base vulkan_headers ${CMAKE_DL_LIBS})
set_target_properties(shaderlog_selftest PROPERTIES
  OUTPUT_NAME selftest RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/shaderlog)
