add_unit_test(agent_test
  SOURCES link_test.cc ordering_test.cc race_detector_test.cc submit_tracker_test.cc worker_pool_test.cc
  LIBRARIES shaderlog_agent shaderlog_ordering shaderlog_proto)
