add_library(shaderlog_filter STATIC filter_history.cc finding_caps.cc names.cc reloads.cc selection.cc
                                    site_follower.cc suppressions.cc)
target_link_libraries(shaderlog_filter PUBLIC shaderlog_record)
