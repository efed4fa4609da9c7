add_unit_test(viewer_cli_test SOURCES json_test.cc listing_test.cc message_writer_test.cc parallel_printer_test.cc
                                      record_formatters_test.cc run_notices_test.cc trace_fragments_test.cc
              LIBRARIES shaderlog_render nlohmann_json::nlohmann_json)
