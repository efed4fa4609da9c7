# The parts that know no GPU API.
add_library(shaderlog_agent STATIC
  capture/buffer_log.cc capture/capture.cc capture/worker_pool.cc capture/drain.cc capture/submit_tracker.cc capture/notices.cc
  capture/probe_scope.cc capture/findings_processor.cc capture/race_detector.cc capture/shader_registry.cc capture/capture_filter.cc
  link/process_safety.cc link/link.cc link/outbox.cc link/shared_region.cc link/wire.cc)
target_link_libraries(shaderlog_agent PUBLIC shaderlog_spirv shaderlog_config)
target_include_directories(shaderlog_agent SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

# link_for_injection(TARGET EXPORTS) links a library that lives in someone else's process. It exports only what the file
# EXPORTS lists, and stays loaded for its exit and fork handlers.
function(link_for_injection target exports)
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
link_for_injection(libshaderlog api/exports.map)
add_library(shaderlog::shaderlog ALIAS libshaderlog)
add_subdirectory(include)

if(NOT SHADERLOG_TOOLS)
  return()
endif()

# Vulkan's synchronization rules, which need no device.
add_library(shaderlog_ordering STATIC layer/hazards/ordering.cc layer/hazards/schedule.cc layer/hazards/scopes.cc)
target_link_libraries(shaderlog_ordering PUBLIC shaderlog_record vulkan_headers)

# The layer.
include(${PROJECT_SOURCE_DIR}/cmake/structure_sizes.cmake)
write_structure_sizes(${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h ${CMAKE_CURRENT_BINARY_DIR}/structure_sizes.inc)

add_library(VkLayer_shaderlog MODULE
  layer/chain.cc layer/command_buffer.cc layer/command_buffer_hooks.cc layer/completions.cc layer/debug_utils.cc
  layer/device.cc layer/device_creation.cc layer/device_request.cc layer/device_traits.cc layer/entry.cc
  layer/functions.cc layer/instance.cc layer/loader_link.cc layer/mapped_buffer.cc layer/pipeline_binaries.cc
  layer/pipeline_draft.cc layer/pipelines.cc layer/program.cc layer/push_constants.cc layer/push_layout.cc layer/queue.cc
  layer/render_pass.cc layer/shader_module.cc layer/shader_objects.cc layer/sieves.cc layer/slot_pool.cc
  layer/stage_rewriter.cc layer/stand_in.cc layer/submission.cc layer/trailer.cc layer/waits.cc
  layer/work_commands.cc
  layer/hazards/buffer_table.cc layer/hazards/checked_submit.cc layer/hazards/checker.cc layer/hazards/reporter.cc
  layer/hazards/synchronization_hooks.cc
  layer/resources/binding_hooks.cc layer/resources/bindings.cc layer/resources/buffer_hooks.cc
  layer/resources/descriptor_hooks.cc layer/resources/descriptor_set.cc layer/resources/transfer_hooks.cc
  layer/watch/inline_snapshots.cc layer/watch/own_commands.cc layer/watch/rules.cc layer/watch/snapshot.cc
  layer/watch/snapshot_reader.cc layer/watch/staging.cc layer/watch/watched_submit.cc layer/watch/write_tracker.cc)
target_link_libraries(VkLayer_shaderlog PRIVATE shaderlog_agent shaderlog_ordering ${CMAKE_DL_LIBS})
target_include_directories(VkLayer_shaderlog PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(VkLayer_shaderlog PRIVATE VK_NO_PROTOTYPES VK_ENABLE_BETA_EXTENSIONS)
link_for_injection(VkLayer_shaderlog layer/exports.map)

# One manifest for `shaderlog run`, and two where loaders search. Of two libraries with one layer name, old loaders
# take the last, and stack it low. So an installed library has a name of its own, and ours only points to it.
set(manifests ${PROJECT_SOURCE_DIR}/deploy/manifests)
set(share ${PROJECT_BINARY_DIR}/share)
configure_file(${manifests}/private.json.in ${share}/shaderlog/layer.d/shaderlog.json @ONLY)
configure_file(${manifests}/explicit.json.in ${share}/vulkan/explicit_layer.d/shaderlog.json @ONLY)
configure_file(${manifests}/implicit.json.in ${share}/vulkan/implicit_layer.d/shaderlog.json @ONLY)
