add_unit_test(analysis_test
  SOURCES capture_test.cc diff_test.cc expression_test.cc frames_test.cc model.cc model_test.cc plot_test.cc
  LIBRARIES daemon_test_support)
