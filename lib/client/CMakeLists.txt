add_library(shaderlog_client STATIC
  analysis_stream.cc client.cc daemon_launch.cc endpoints.cc findings.cc modules.cc relay.cc runs.cc subscription.cc traces.cc
  upload.cc)
target_link_libraries(shaderlog_client PUBLIC shaderlog_net shaderlog_filter PRIVATE shaderlog_config_file)
optimize_lightly(shaderlog_client)
