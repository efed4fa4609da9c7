add_unit_test(libraries_test
  SOURCES assert_test.cc base_test.cc batch_test.cc buffer_test.cc footprint_test.cc framing_test.cc gpu_filter_test.cc
          address_index_test.cc mutex_test.cc packet_test.cc persistent_vector_test.cc printf_test.cc site_follower_test.cc
  LIBRARIES shaderlog_packet shaderlog_proto)

add_subdirectory(client)
add_subdirectory(spirv)
