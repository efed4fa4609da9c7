add_library(shaderlog_config STATIC agent_options.cc launch_report.cc paths.cc route.cc secret_file.cc)
target_link_libraries(shaderlog_config PUBLIC shaderlog_debug_buffer shaderlog_expression shaderlog_filter shaderlog_ipc)

# Apart, since the agent reads no file and so needs no TOML parser.
if(SHADERLOG_TOOLS)
  add_library(shaderlog_config_file STATIC config_file.cc)
  target_include_directories(shaderlog_config_file SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
  target_link_libraries(shaderlog_config_file PUBLIC shaderlog_config)
  optimize_lightly(shaderlog_config_file)
endif()
