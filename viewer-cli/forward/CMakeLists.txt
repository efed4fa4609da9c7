add_executable(shaderlog_forward
  clickhouse.cc cursor_file.cc feed.cc http.cc main.cc rows.cc run_uuid.cc schema.cc tables.cc)
target_link_libraries(shaderlog_forward PRIVATE shaderlog_cli_common CURL::libcurl ZLIB::ZLIB)
set_target_properties(shaderlog_forward PROPERTIES
  OUTPUT_NAME forward RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/shaderlog)
