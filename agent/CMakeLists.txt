# The parts that know no GPU API.
add_library(shaderlog_agent STATIC
  capture/capture.cc capture/crew.cc capture/drain.cc capture/ledger.cc capture/notices.cc
  capture/shader_registry.cc capture/steering.cc
  link/guest.cc link/link.cc link/outbox.cc link/shared_region.cc link/wire.cc)
target_link_libraries(shaderlog_agent PUBLIC shaderlog_spirv shaderlog_wire)
target_include_directories(shaderlog_agent SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

include(${PROJECT_SOURCE_DIR}/cmake/structure_sizes.cmake)
write_structure_sizes(${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h ${CMAKE_CURRENT_BINARY_DIR}/structure_sizes.inc)

add_library(VkLayer_shaderlog MODULE
  layer/chain.cc layer/command_buffer.cc layer/command_buffer_hooks.cc layer/completions.cc layer/debug_utils.cc
  layer/device.cc layer/device_creation.cc layer/device_request.cc layer/device_traits.cc layer/entry.cc
  layer/functions.cc layer/instance.cc layer/mapped_buffer.cc layer/pipeline_binaries.cc layer/pipeline_draft.cc
  layer/pipelines.cc layer/program.cc layer/push_constants.cc layer/push_layout.cc layer/queue.cc
  layer/render_pass.cc layer/shader_module.cc layer/shader_objects.cc layer/sieves.cc layer/slot_pool.cc
  layer/stage_rewriter.cc
  layer/stand_in.cc layer/submission.cc layer/trailer.cc layer/waits.cc layer/work_commands.cc)
target_link_libraries(VkLayer_shaderlog PRIVATE shaderlog_agent vulkan_headers)
target_include_directories(VkLayer_shaderlog PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(VkLayer_shaderlog PRIVATE VK_NO_PROTOTYPES VK_ENABLE_BETA_EXTENSIONS)

# It exports one symbol, and stays loaded for its exit and fork handlers.
target_link_options(VkLayer_shaderlog PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/layer/exports.map LINKER:-z,nodelete)
if(NOT SHADERLOG_SANITIZE)
  # A program may bring a C++ runtime older than ours.
  target_link_options(VkLayer_shaderlog PRIVATE -static-libstdc++ LINKER:--no-undefined)
endif()

configure_file(${PROJECT_SOURCE_DIR}/deploy/layer.json.in ${PROJECT_BINARY_DIR}/share/shaderlog/layer.d/shaderlog.json @ONLY)
