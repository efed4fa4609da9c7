add_library(shaderlog_record STATIC
  argument.cc batch.cc batch_codec.cc buffer_decoder.cc buffer_layout.cc command.cc definitions.cc filter.cc
  filter_history.cc finding_caps.cc footprint.cc invocation.cc level.cc log_memory.cc message_batcher.cc origin.cc
  packet_decoder.cc packet_scanner.cc printf_format.cc printf_value.cc probes.cc race_detector.cc run.cc selection.cc
  sieve.cc stable_order.cc text_pattern.cc watch_options.cc)
target_link_libraries(shaderlog_record PUBLIC shaderlog_base)
