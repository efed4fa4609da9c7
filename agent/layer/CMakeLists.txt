# Vulkan's synchronization rules, which need no device.
add_library(shaderlog_ordering STATIC
  hazards/access_tracker.cc hazards/delayed_check.cc hazards/scopes.cc hazards/semaphore_scheduler.cc)
target_link_libraries(shaderlog_ordering PUBLIC shaderlog_record vulkan_headers)

# The tables are written while configuring, so that clang-tidy can run without a build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${VULKAN_REGISTRY} dispatch/generate_tables.py)
execute_process(COMMAND ${Python3_EXECUTABLE} dispatch/generate_tables.py ${VULKAN_REGISTRY} ${CMAKE_CURRENT_BINARY_DIR}/vulkan_tables
                WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)

add_library(shaderlog_layer_core STATIC
  dispatch/chain.cc dispatch/device_traits.cc dispatch/extensions.cc dispatch/functions.cc dispatch/instance.cc
  dispatch/loader_link.cc dispatch/registry.cc
  device/device.cc device/device_request.cc device/mapped_buffer.cc device/slot_pool.cc device/staging_pool.cc
  device/task_thread.cc
  pipelines/compile_timer.cc pipelines/heap_mappings.cc
  pipelines/pipeline_binaries.cc pipelines/pipeline_draft.cc pipelines/pipeline_layouts.cc pipelines/pipelines.cc
  pipelines/push_layout.cc pipelines/render_pass.cc pipelines/shader_module.cc pipelines/shader_objects.cc
  pipelines/shader_set.cc pipelines/stage_rewriter.cc
  commands/command_buffer.cc commands/commands.cc commands/generated_commands.cc commands/inline_layouts.cc
  commands/push_state.cc commands/state_commands.cc commands/unsupported_commands.cc commands/work_commands.cc
  submit/completion_fence.cc submit/completions.cc submit/gpu_filter_pool.cc submit/queues.cc submit/submission.cc
  submit/first_runs.cc submit/readback_reader.cc submit/waits.cc
  debug_utils/debug_utils.cc)
target_link_libraries(shaderlog_layer_core PUBLIC shaderlog_agent vulkan_headers ${CMAKE_DL_LIBS})
target_include_directories(shaderlog_layer_core PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(shaderlog_layer_core PUBLIC VK_NO_PROTOTYPES)

# Copies of create infos, which need no device.
add_library(shaderlog_deep_copy STATIC variants/deep_copy.cc variants/graphics_state.cc)
target_link_libraries(shaderlog_deep_copy PUBLIC shaderlog_layer_core)

add_library(VkLayer_shaderlog MODULE
  device_creation.cc entry.cc
  resources/address_table.cc resources/binding_hooks.cc resources/bindings.cc resources/buffer_hooks.cc resources/descriptor_hooks.cc
  resources/descriptor_set.cc resources/resources.cc resources/transfer_hooks.cc resources/usage_log.cc
  hazards/buffer_table.cc hazards/checked_submit.cc hazards/checker.cc hazards/image_hooks.cc hazards/image_table.cc
  hazards/reporter.cc hazards/synchronization_hooks.cc hazards/touch_tables.cc hazards/untracked_commands.cc
  watch/own_commands.cc watch/rules.cc watch/snapshot.cc watch/staging.cc
  watch/watched_submit.cc watch/watcher.cc watch/write_tracker.cc
  outputs/addressed_buffers.cc outputs/planner.cc outputs/reducer.cc outputs/reduction.cc outputs/step_queue.cc
  outputs/summariser.cc outputs/summary_job.cc
  races/buffer_placer.cc
  bounds/bounds_tables.cc bounds/table_memory.cc bounds/table_writer.cc
  uncaptured/work_reporter.cc
  variants/change_runner.cc variants/coverage.cc variants/recipe.cc variants/recipe_writer.cc
  variants/substituter.cc variants/variant.cc variants/variant_cache.cc variants/variants.cc
  validation_compat/command_objects.cc validation_compat/message_sender.cc validation_compat/printf_settings.cc
  validation_compat/validation_printf_compat.cc)
target_link_libraries(VkLayer_shaderlog PRIVATE shaderlog_deep_copy shaderlog_layer_core shaderlog_ordering)
add_shader(VkLayer_shaderlog outputs/reduce.comp ${CMAKE_CURRENT_BINARY_DIR}/reduce_shader.h --vn kReduceShader)
add_shader(VkLayer_shaderlog outputs/take_step.comp ${CMAKE_CURRENT_BINARY_DIR}/take_step_shader.h --vn kTakeStepShader)
link_into_other_process(VkLayer_shaderlog exports.map)

# One manifest for `shaderlog run`, and two where loaders search. Of two libraries with one layer name, old loaders
# take the last, and stack it low. So an installed library has a name of its own, and ours only points to it.
set(manifests ${PROJECT_SOURCE_DIR}/deploy/manifests)
set(share ${PROJECT_BINARY_DIR}/share)
configure_file(${manifests}/private.json.in ${share}/shaderlog/layer.d/shaderlog.json @ONLY)
configure_file(${manifests}/explicit.json.in ${share}/vulkan/explicit_layer.d/shaderlog.json @ONLY)
configure_file(${manifests}/implicit.json.in ${share}/vulkan/implicit_layer.d/shaderlog.json @ONLY)
