add_unit_test(agent_test
  SOURCES access_tracker_test.cc capture_test.cc counter_reporter_test.cc deep_copy_test.cc
          heap_mappings_test.cc link_test.cc push_state_test.cc race_detector_test.cc
          registry_test.cc submit_tracker_test.cc type_map_test.cc worker_pool_test.cc
  LIBRARIES shaderlog_deep_copy shaderlog_layer_core shaderlog_ordering shaderlog_proto)
target_compile_definitions(agent_test PRIVATE WORKLOADS="${PROJECT_BINARY_DIR}/workloads")
add_dependencies(agent_test vkplay) # For its shaders.
