add_library(shaderlog_net STATIC dial.cc tcp.cc tls.cc)
target_link_libraries(shaderlog_net PUBLIC shaderlog_proto OpenSSL::SSL)
