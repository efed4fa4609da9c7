add_library(shaderlog_render STATIC
  render/canvas.cc render/csv_form.cc render/cursor.cc render/findings.cc render/flow_graph.cc
  render/footprints.cc render/json.cc
  render/json_form.cc render/listing.cc render/message_writer.cc render/output.cc render/plot.cc render/plot_png.cc render/plot_text.cc
  render/progress.cc render/record_form.cc render/record_printer.cc render/run_notices.cc render/text_form.cc
  render/trace_table.cc render/verdict.cc)
target_link_libraries(shaderlog_render PUBLIC shaderlog_expression shaderlog_filter)
target_include_directories(shaderlog_render SYSTEM PRIVATE ${STB_INCLUDE_DIR})

# What the CLI shares with the program behind `shaderlog forward`.
add_library(shaderlog_client STATIC
  exit_status.cc flags.cc client/client.cc forward/options.cc)
target_link_libraries(shaderlog_client PUBLIC shaderlog_net shaderlog_render)

add_executable(shaderlog
  main.cc module_file.cc output_file.cc secrets.cc
  client/daemon_launch.cc client/last_run.cc client/places.cc client/relaying.cc client/run_contents.cc
  client/captures.cc client/consultation.cc client/subscription.cc client/traces.cc client/upload.cc
  commands/daemon_stop.cc commands/delete.cc commands/dispatches.cc commands/doctor.cc commands/instrument.cc
  commands/query.cc commands/run.cc commands/runs.cc commands/set.cc commands/shaders.cc commands/sites.cc commands/status.cc
  commands/forward.cc commands/listing_command.cc commands/tail.cc
  commands/diff.cc commands/export.cc commands/import.cc commands/import_buffer.cc commands/missing.cc
  commands/cfg.cc commands/credentials.cc commands/relay.cc commands/plot.cc commands/stats.cc commands/trace.cc
  launch/agent_environment.cc launch/live_view.cc launch/selftest.cc launch/silence.cc launch/supervisor.cc)
target_link_libraries(shaderlog PRIVATE shaderlog_client shaderlog_config_file shaderlog_manual shaderlog_spirv CLI11::CLI11)
add_executable(shaderlog::cli ALIAS shaderlog)
optimize_lightly(shaderlog shaderlog_client) # Only rendering is hot.

add_subdirectory(forward)
add_subdirectory(selftest)
