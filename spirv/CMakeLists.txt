add_library(shaderlog_spirv STATIC
  buffer_accesses.cc builder.cc builtins.cc device_memory.cc editor.cc element_layout.cc entry_point.cc instruction.cc instrument.cc invocation_ids.cc
  module.cc outputs.cc packet_writer.cc pass.cc printf_pass.cc push_block.cc sifting.cc source_lines.cc types.cc)
target_link_libraries(shaderlog_spirv PUBLIC shaderlog_record)
target_include_directories(shaderlog_spirv SYSTEM PUBLIC ${SPIRV_INCLUDE_DIR})
target_compile_definitions(shaderlog_spirv PUBLIC SPV_ENABLE_UTILITY_CODE)
