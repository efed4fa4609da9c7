add_library(shaderlog_ipc STATIC framing.cc signals.cc socket.cc)
target_link_libraries(shaderlog_ipc PUBLIC shaderlog_base)
