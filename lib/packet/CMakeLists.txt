add_library(shaderlog_packet STATIC address_index.cc gpu_filter.cc log_memory.cc packet_decoder.cc packet_scanner.cc
                                    sorted_packets.cc)
target_link_libraries(shaderlog_packet PUBLIC shaderlog_filter)
