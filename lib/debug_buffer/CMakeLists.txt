add_library(shaderlog_debug_buffer STATIC buffer_decoder.cc buffer_layout.cc message_batcher.cc text_decoder.cc
  text_pattern.cc watch_options.cc)
target_link_libraries(shaderlog_debug_buffer PUBLIC shaderlog_record)
