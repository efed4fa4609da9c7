# Include the generated messages as "shaderlog.pb.h", in .cc files only.
protobuf_generate_cpp(generated_sources generated_headers analysis.proto shaderlog.proto)
add_library(shaderlog_generated_messages STATIC ${generated_sources})
target_include_directories(shaderlog_generated_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(shaderlog_generated_messages PUBLIC protobuf::libprotobuf-lite)
target_compile_options(shaderlog_generated_messages PRIVATE -w)
set_target_properties(shaderlog_generated_messages PROPERTIES UNITY_BUILD OFF)
optimize_lightly(shaderlog_generated_messages)

add_library(shaderlog_proto STATIC channel.cc convert.cc convert_analysis.cc messages.cc revision.cc)
target_link_libraries(shaderlog_proto PUBLIC shaderlog_config shaderlog_generated_messages)
