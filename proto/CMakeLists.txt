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

add_library(shaderlog_remote STATIC dial.cc tcp.cc tls.cc)
target_link_libraries(shaderlog_remote PUBLIC shaderlog_proto OpenSSL::SSL)

add_library(shaderlog_config STATIC config_file.cc)
target_include_directories(shaderlog_config SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_link_libraries(shaderlog_config PUBLIC shaderlog_wire)
target_compile_options(shaderlog_config PRIVATE $<$<CONFIG:Release>:-O1>) # Slow to compile, and cold.
