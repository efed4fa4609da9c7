# What both ends need, free of libprotobuf so that the agent can link it.
add_library(shaderlog_wire STATIC agent_options.cc framing.cc places.cc route.cc socket.cc)
target_link_libraries(shaderlog_wire PUBLIC shaderlog_record)

if(NOT SHADERLOG_TOOLS)
  return()
endif()

# The generated messages, for the daemon and the viewers. Include them as "shaderlog.pb.h", in .cc files only.
protobuf_generate_cpp(generated_sources generated_headers analysis.proto shaderlog.proto)
set_source_files_properties(${generated_sources} PROPERTIES COMPILE_OPTIONS "-w;-O1")
add_library(shaderlog_proto STATIC channel.cc convert.cc convert_analysis.cc ${generated_sources})
target_include_directories(shaderlog_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(shaderlog_proto PUBLIC shaderlog_wire protobuf::libprotobuf-lite)
