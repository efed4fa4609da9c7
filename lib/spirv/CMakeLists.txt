add_library(shaderlog_spirv STATIC
  buffer_accesses.cc builder.cc builtins.cc control_flow.cc device_memory.cc editor.cc element_layout.cc entry_point.cc
  fragment_interface.cc gpu_filter_emitter.cc image_accesses.cc instruction.cc instrument.cc interruptions.cc
  invocation_ids.cc log_access.cc module.cc outputs.cc packet_writer.cc pass.cc pointers.cc printf_pass.cc push_block.cc
  resource_accesses.cc shared_writers.cc types.cc value_words.cc write_batches.cc written_values.cc
  debug/data_type.cc debug/debug_info.cc debug/debug_values.cc debug/globals.cc debug/let_values.cc debug/locals.cc
  debug/source_map.cc debug/source_outline.cc debug/source_tokens.cc debug/variable_part.cc debug/variables.cc
  logpoints/arithmetic.cc logpoints/assignments.cc logpoints/evaluator.cc logpoints/int128.cc
  logpoints/invocation_fields.cc logpoints/line_stops.cc logpoints/logpoint_pass.cc logpoints/placement.cc
  logpoints/printable.cc logpoints/printed_values.cc logpoints/search.cc logpoints/variable_reader.cc
  numbers/faults.cc numbers/float_ranges.cc numbers/integer.cc numbers/integers_pass.cc numbers/nan_pass.cc
  numbers/overflow_pass.cc numbers/taint.cc numbers/taint_graph.cc numbers/taint_rules.cc numbers/taint_tracker.cc
  numbers/taint_variables.cc
  probes/access.cc probes/access_events.cc probes/access_roles.cc probes/barrier_exits.cc probes/bounds_pass.cc
  probes/bounds_table_reader.cc probes/byte_range.cc probes/clamp_pass.cc probes/compact_packet_writer.cc
  probes/divergence.cc probes/finding_log.cc probes/findings.cc probes/first_finding.cc probes/flow.cc probes/guard.cc
  probes/index_tests.cc probes/lane_taint.cc probes/loop_pass.cc probes/message.cc probes/names.cc probes/non_uniform.cc
  probes/operations.cc probes/race_log.cc probes/race_pass.cc probes/repetition.cc probes/storage_ranges.cc
  probes/texel_pass.cc probes/touch_pass.cc probes/trace_batcher.cc probes/trace_pass.cc probes/traced_values.cc
  probes/undefined_lanes.cc probes/uniformity_pass.cc
  uninit/analysis.cc uninit/assignments.cc uninit/components.cc uninit/dependence.cc uninit/effects.cc
  uninit/filled_arrays.cc uninit/held_outputs.cc uninit/lifetimes.cc uninit/memory.cc uninit/packed_shadow.cc
  uninit/racy_reads.cc uninit/reporter.cc uninit/shadow_memory.cc uninit/sizes.cc uninit/subject.cc
  uninit/uninit_pass.cc)
target_link_libraries(shaderlog_spirv PUBLIC shaderlog_debug_buffer shaderlog_expression shaderlog_packet)
target_include_directories(shaderlog_spirv SYSTEM PUBLIC ${SPIRV_INCLUDE_DIR})
target_compile_definitions(shaderlog_spirv PUBLIC SPV_ENABLE_UTILITY_CODE)
if(NOT SHADERLOG_TOOLS)
  target_compile_options(shaderlog_spirv PRIVATE -Wno-switch) # The headers may lack the opcodes of grammar.h.
endif()

include(${PROJECT_SOURCE_DIR}/cmake/enum_names.cmake)
write_enum_names(${SPIRV_INCLUDE_DIR}/spirv/unified1/spirv.hpp Op ${CMAKE_CURRENT_BINARY_DIR}/opcodes.inc)
write_enum_names(${SPIRV_INCLUDE_DIR}/spirv/unified1/spirv.hpp BuiltIn ${CMAKE_CURRENT_BINARY_DIR}/built_ins.inc)
write_enum_names(${SPIRV_INCLUDE_DIR}/spirv/unified1/GLSL.std.450.h GLSLstd450 ${CMAKE_CURRENT_BINARY_DIR}/glsl_instructions.inc)
target_include_directories(shaderlog_spirv PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
