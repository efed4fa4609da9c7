add_executable(shaderlog_probe dispatch.cc instance.cc main.cc)
add_shader(shaderlog_probe probe.comp ${CMAKE_CURRENT_BINARY_DIR}/probe_shader.h --vn kProbeShader)
target_include_directories(shaderlog_probe SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(shaderlog_probe PRIVATE shaderlog_base vulkan_headers ${CMAKE_DL_LIBS})
set_target_properties(shaderlog_probe PROPERTIES
  OUTPUT_NAME probe RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/shaderlog)
