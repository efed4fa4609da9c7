add_library(shaderlog_record STATIC batch.cc batch_codec.cc command.cc definitions.cc filter.cc footprint.cc
  invocation.cc level.cc origin.cc output_summary.cc probes.cc run.cc stable_order.cc tolerance.cc)
target_link_libraries(shaderlog_record PUBLIC shaderlog_printf)
