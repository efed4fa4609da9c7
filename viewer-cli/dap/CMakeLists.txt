add_library(shaderlog_dap STATIC
  adapter.cc breakpoints.cc configuration.cc debuggee.cc disassembly.cc editor.cc loading.cc message_reader.cc
  recorder.cc request.cc serve.cc shader_output.cc sources.cc variable_tree.cc)
target_link_libraries(shaderlog_dap PUBLIC shaderlog_cli_debugger PRIVATE nlohmann_json::nlohmann_json)
optimize_lightly(shaderlog_dap)
