add_library(shaderlog_debugger STATIC
  causes.cc data_flow.cc divergence.cc effects.cc evaluation.cc frame.cc line_matcher.cc memory.cc operations.cc
  recording.cc replay.cc replayer.cc session.cc session_breakpoints.cc shader_code.cc statement_filter.cc
  stored_traces.cc value.cc)
target_link_libraries(shaderlog_debugger PUBLIC shaderlog_client shaderlog_spirv)
