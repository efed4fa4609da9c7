# Each folder is one library, and includes only those that it links, which come before it here.

add_library(shaderlog_daemon_common STATIC common/connection.cc common/log.cc)
target_link_libraries(shaderlog_daemon_common PUBLIC shaderlog_proto shaderlog_threads PRIVATE spdlog::spdlog)
optimize_lightly(shaderlog_daemon_common)

add_library(shaderlog_store STATIC
  store/append.cc store/block.cc store/bounds.cc store/catalog.cc store/column_codec.cc store/commit.cc store/emptied_runs.cc
  store/entry.cc store/module_codec.cc store/module_store.cc store/page_checksums.cc store/recovery.cc
  store/retention.cc store/run_reader.cc store/run_table.cc store/sqlite.cc store/store.cc store/store_folder.cc
  store/stored_run.cc store/update.cc)
target_link_libraries(shaderlog_store PUBLIC shaderlog_daemon_common shaderlog_filter PRIVATE PkgConfig::zstd SQLite::SQLite3)

add_library(shaderlog_ingest STATIC
  ingest/agent_session.cc ingest/ingestor.cc ingest/log_salvage.cc ingest/run_claims.cc ingest/salvage.cc)
target_link_libraries(shaderlog_ingest PUBLIC shaderlog_store PRIVATE shaderlog_packet)

add_library(shaderlog_query STATIC
  query/announcer.cc query/batch_memory.cc query/criteria.cc query/listings.cc query/merge.cc query/packer.cc
  query/query.cc query/query_context.cc query/read_ahead.cc query/run_scan.cc query/tail.cc
  query/shader_watch.cc query/unknown_names.cc)
target_link_libraries(shaderlog_query PUBLIC shaderlog_expression shaderlog_store PRIVATE PkgConfig::re2)

add_library(shaderlog_analysis STATIC
  analysis/analysis.cc analysis/caveats.cc analysis/diff.cc analysis/heat_map.cc analysis/missing.cc
  analysis/frames.cc analysis/site_pairing.cc analysis/stats.cc analysis/trace.cc
  analysis/samples.cc analysis/time_series.cc analysis/visible_fragments.cc)
target_link_libraries(shaderlog_analysis PUBLIC shaderlog_query)

add_library(shaderlog_transfer STATIC transfer/capture_file.cc transfer/export.cc transfer/import.cc)
target_link_libraries(shaderlog_transfer PUBLIC shaderlog_query)

add_library(shaderlog_relay STATIC
  relay/deliveries.cc relay/part.cc relay/part_cutter.cc relay/relay.cc relay/relays.cc relay/uplink.cc)
target_link_libraries(shaderlog_relay PUBLIC shaderlog_store shaderlog_net)

add_library(shaderlog_remote STATIC remote/relay_session.cc remote/run_quota.cc remote/tls_listener.cc remote/tokens.cc)
target_link_libraries(shaderlog_remote PUBLIC shaderlog_relay)

add_library(shaderlog_server STATIC
  server/connections.cc server/filter_change.cc server/listener.cc server/session.cc server/viewer_session.cc)
target_link_libraries(shaderlog_server PUBLIC shaderlog_analysis shaderlog_ingest shaderlog_remote shaderlog_transfer)

# Asio and CLI11 are slow to compile, so each has one small unit. No record passes through these targets' code.
add_library(shaderlog_event_loop STATIC remote/tls_acceptor.cc server/server.cc)
target_link_libraries(shaderlog_event_loop PUBLIC shaderlog_server PRIVATE Boost::headers)
# GCC warns that TSan ignores the fences in Asio, whose mutexes order the same accesses.
target_compile_options(shaderlog_event_loop PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)

add_executable(shaderlogd main.cc settings.cc)
target_link_libraries(shaderlogd PRIVATE shaderlog_config_file shaderlog_event_loop shaderlog_manual CLI11::CLI11)

optimize_lightly(shaderlog_remote shaderlog_server shaderlog_event_loop shaderlogd)
