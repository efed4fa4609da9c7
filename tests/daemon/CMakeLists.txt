add_library(daemon_test_support STATIC clients.cc daemon_process.cc local_clients.cc samples.cc)
target_link_libraries(daemon_test_support PUBLIC shaderlog_analysis shaderlog_ingest shaderlog_packet shaderlog_transfer)
target_compile_definitions(daemon_test_support PRIVATE SHADERLOGD="$<TARGET_FILE:shaderlogd>")
optimize_lightly(daemon_test_support)
add_dependencies(daemon_test_support shaderlogd)

add_unit_test(daemon_test
  SOURCES codec_test.cc disk_test.cc lifecycle_test.cc lock_out_test.cc log_test.cc messages_test.cc model_test.cc
          module_test.cc refusal_test.cc relay_test.cc request_test.cc resume_test.cc salvage_test.cc store_test.cc
          tail_test.cc worker_pool_test.cc
  LIBRARIES daemon_test_support shaderlog_relay)

# It has a program of its own, since it comes between the store and the disk.
add_unit_test(catalog_test SOURCES catalog_test.cc LIBRARIES daemon_test_support SQLite::SQLite3)
target_link_options(catalog_test PRIVATE LINKER:--wrap=unlink)

add_subdirectory(analysis)

# Linking them takes libFuzzer. This target is here so that clang-tidy knows how to compile them.
add_library(daemon_fuzzers OBJECT EXCLUDE_FROM_ALL fuzz/block_fuzzer.cc fuzz/segment_fuzzer.cc)
target_link_libraries(daemon_fuzzers PRIVATE daemon_test_support)
set_target_properties(daemon_fuzzers PROPERTIES UNITY_BUILD OFF) # Each defines the same function.
