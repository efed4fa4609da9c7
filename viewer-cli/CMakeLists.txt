add_library(shaderlog_render STATIC
  render/analysis_results.cc render/canvas.cc render/csv_formatter.cc render/cursor.cc render/diff_report.cc
  render/flow_graph.cc render/footprints.cc render/json.cc render/json_formatter.cc render/listing.cc
  render/message_writer.cc render/output.cc render/plot.cc render/plot_png.cc render/plot_text.cc
  render/record_formatter.cc render/record_printer.cc
  render/parallel_printer.cc render/run_notices.cc render/terminal_listener.cc
  render/csv.cc render/fields.cc render/fields_formatter.cc render/npy_layout.cc render/npy_rows.cc
  render/chart.cc render/chart_png.cc render/chart_text.cc render/scale.cc render/text_screen.cc
  render/text_formatter.cc render/trace_fragments.cc render/trace_table.cc
  render/check_coverage.cc render/findings_report.cc
  render/interest.cc render/live_printer.cc render/pager.cc render/run_state.cc render/table_layout.cc)
target_link_libraries(shaderlog_render PUBLIC shaderlog_client shaderlog_expression shaderlog_filter shaderlog_threads
                                       PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(shaderlog_render SYSTEM PRIVATE ${STB_INCLUDE_DIR})

add_library(shaderlog_reference STATIC
  reference/comparison.cc reference/npy_array.cc reference/placement.cc reference/report.cc)
target_link_libraries(shaderlog_reference PUBLIC shaderlog_render)

add_library(shaderlog_outputs STATIC outputs/output_diff.cc outputs/overview.cc outputs/stored_outputs.cc)
target_link_libraries(shaderlog_outputs PUBLIC shaderlog_render)

# What the CLI shares with the program behind `shaderlog forward`.
add_library(shaderlog_cli_common STATIC
  common/check_names.cc common/connect.cc common/exit_status.cc common/flags.cc common/input_file.cc common/installation.cc
  common/output_file.cc forward/options.cc)
target_link_libraries(shaderlog_cli_common PUBLIC shaderlog_render)

add_library(shaderlog_launch STATIC
  launch/agent_environment.cc launch/live_view.cc launch/loader_settings.cc launch/no_records.cc launch/selftest.cc
  launch/settle.cc launch/slow_compiles.cc launch/supervisor.cc launch/triage.cc launch/uncaptured.cc)
target_link_libraries(shaderlog_launch PUBLIC shaderlog_cli_common PRIVATE nlohmann_json::nlohmann_json)

add_library(shaderlog_cli_debugger STATIC
  debugger/describe.cc debugger/interpreter.cc debugger/interpreter_moving.cc debugger/interpreter_showing.cc
  debugger/line_reader.cc debugger/open.cc debugger/record.cc
  debugger/source_diff.cc debugger/source_rows.cc debugger/source_table.cc)
target_link_libraries(shaderlog_cli_debugger PUBLIC shaderlog_debugger shaderlog_launch PRIVATE PkgConfig::edit)

add_executable(shaderlog main.cc
  commands/cfg.cc commands/credentials.cc commands/daemon_stop.cc commands/delete.cc commands/diff.cc
  commands/dap.cc commands/dispatches.cc commands/doctor.cc commands/export.cc commands/forward.cc commands/import.cc
  commands/diff_reference.cc commands/frames.cc commands/import_buffer.cc commands/import_dump_file.cc
  commands/instrument.cc commands/listing_command.cc commands/missing.cc commands/plot.cc commands/plot_follow.cc commands/plotter.cc
  commands/findings.cc commands/outputs.cc commands/query_npy.cc
  commands/query.cc commands/relay.cc commands/run.cc commands/runs.cc commands/secrets.cc commands/set.cc
  commands/shaders.cc commands/sites.cc commands/stats.cc commands/status.cc commands/tail.cc commands/trace.cc
  commands/stored_shaders.cc commands/variables.cc
  commands/debug.cc commands/module_dump.cc commands/signal_watch.cc)
target_link_libraries(shaderlog PRIVATE shaderlog_cli_debugger shaderlog_dap shaderlog_manual CLI11::CLI11
                                        nlohmann_json::nlohmann_json shaderlog_outputs shaderlog_reference)
add_executable(shaderlog::cli ALIAS shaderlog)
optimize_lightly(shaderlog shaderlog_cli_common shaderlog_cli_debugger shaderlog_launch shaderlog_outputs) # Only rendering is hot.

add_subdirectory(dap)
add_subdirectory(forward)
add_subdirectory(selftest)
