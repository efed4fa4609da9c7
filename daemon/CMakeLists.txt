add_library(shaderlog_store STATIC
  log.cc store/block.cc store/bounds.cc store/catalog.cc store/column_codec.cc store/commit.cc store/entry.cc
  store/recovery.cc store/retention.cc store/run_reader.cc store/run_table.cc store/sqlite.cc store/store.cc
  store/store_folder.cc store/stored_run.cc store/update.cc)
target_link_libraries(shaderlog_store PUBLIC shaderlog_filter shaderlog_proto PRIVATE PkgConfig::zstd SQLite::SQLite3 spdlog::spdlog)

add_library(shaderlog_query STATIC
  query/announcer.cc query/criteria.cc query/listings.cc query/merge.cc query/packer.cc query/query.cc
  query/read_ahead.cc query/run_scan.cc query/tail.cc query/viewer.cc)
target_link_libraries(shaderlog_query PUBLIC shaderlog_expression shaderlog_store PRIVATE PkgConfig::re2)

add_library(shaderlog_analysis STATIC
  analysis/analysis.cc analysis/diff.cc analysis/doubts.cc analysis/heat_map.cc analysis/missing.cc
  analysis/site_pairing.cc analysis/stats.cc analysis/trace.cc)
target_link_libraries(shaderlog_analysis PUBLIC shaderlog_query)

add_library(shaderlog_transfer STATIC transfer/capture_file.cc transfer/export.cc transfer/import.cc)
target_link_libraries(shaderlog_transfer PUBLIC shaderlog_query)

add_library(shaderlog_relay STATIC
  relay/control.cc relay/deliveries.cc relay/part.cc relay/part_cutter.cc relay/relay.cc relay/relays.cc relay/uplink.cc)
target_link_libraries(shaderlog_relay PUBLIC shaderlog_store shaderlog_net)

add_executable(shaderlogd
  main.cc server/activation.cc server/agent_session.cc server/connections.cc server/intake.cc server/listener.cc
  server/log_salvage.cc server/run_claims.cc server/salvage.cc server/server.cc server/session.cc server/steer.cc
  server/viewer_session.cc server/gate.cc server/relay_session.cc server/tokens.cc settings.cc)
target_link_libraries(shaderlogd PRIVATE
  shaderlog_analysis shaderlog_config_file shaderlog_packet shaderlog_manual shaderlog_relay shaderlog_transfer Boost::headers CLI11::CLI11)
