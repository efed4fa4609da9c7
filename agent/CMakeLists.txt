# The parts that know no GPU API.
add_library(shaderlog_agent STATIC
  capture/buffer_log.cc capture/buffer_sizes.cc capture/capture.cc capture/capture_filter.cc capture/change_receiver.cc
  capture/counter_reporter.cc capture/drain.cc capture/findings_processor.cc
  capture/notices.cc capture/probe_scope.cc capture/race_detector.cc capture/race_reporter.cc
  capture/race_rules.cc capture/raced_memory.cc capture/shadow_memory.cc
  capture/held_records.cc capture/shader_registry.cc
  capture/submit_tracker.cc capture/traced_frame.cc capture/worker_pool.cc
  link/link.cc link/module_queue.cc link/outbox.cc link/process_safety.cc link/resource_limits.cc
  link/shared_region.cc link/socket_watcher.cc link/wire.cc)
target_link_libraries(shaderlog_agent PUBLIC shaderlog_spirv shaderlog_config)
target_include_directories(shaderlog_agent SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
include(${PROJECT_SOURCE_DIR}/cmake/proto_fields.cmake)
write_proto_fields(${PROJECT_SOURCE_DIR}/proto/shaderlog.proto ${CMAKE_CURRENT_BINARY_DIR}/proto_fields.inc)
target_include_directories(shaderlog_agent PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# link_into_other_process(TARGET EXPORTS) links a library that lives in someone else's process. It exports only what the file
# EXPORTS lists, and stays loaded for its exit and fork handlers.
function(link_into_other_process target exports)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports} LINKER:-z,nodelete)
  if(NOT SHADERLOG_SANITIZE)
    # A program may bring a C++ runtime older than ours.
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--no-undefined)
  endif()
endfunction()

# The C API.
add_library(libshaderlog SHARED api/host_agent.cc api/shaderlog.cc)
set_target_properties(libshaderlog PROPERTIES OUTPUT_NAME shaderlog SOVERSION 1)
target_include_directories(libshaderlog INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(libshaderlog PRIVATE shaderlog_agent)
link_into_other_process(libshaderlog api/exports.map)
add_library(shaderlog::shaderlog ALIAS libshaderlog)
add_subdirectory(include)

if(SHADERLOG_TOOLS)
  add_subdirectory(layer)
endif()
