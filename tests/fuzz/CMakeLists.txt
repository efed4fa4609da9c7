# The fuzzers. `fuzzers` builds them, and `ctest -L fuzz` gives each a fixed number of inputs from one seed, so a
# faster machine explores no further. To explore, start one by hand:
#   tests/spirv_fuzzer NEW_FOLDER tests/fuzz/spirv_seeds

set(names batch buffer command debug_info expression filter format framing logpoint packet spirv suppression)

if(NOT SHADERLOG_FUZZ)
  # Linking them takes libFuzzer. This target is here so that clang-tidy knows how to compile them.
  list(TRANSFORM names APPEND _fuzzer.cc OUTPUT_VARIABLE sources)
  add_library(fuzz_entry_points OBJECT EXCLUDE_FROM_ALL entry.cc capture_fuzzer.cc dap_fuzzer.cc npy_fuzzer.cc
              replay_fuzzer.cc ${sources})
  target_link_libraries(fuzz_entry_points PRIVATE shaderlog_spirv)
  target_compile_definitions(fuzz_entry_points PRIVATE SCOPES_MODULE="")
  set_target_properties(fuzz_entry_points PROPERTIES UNITY_BUILD OFF) # Each defines the same function.
  return()
endif()

set(SHADERLOG_FUZZ_SEED 1 CACHE STRING "The seed that ctest gives the fuzzers")

# Each takes a few seconds over this many inputs, or else over 20,000.
set(batch_fuzzer_inputs 80000)
set(block_fuzzer_inputs 50000)
set(command_fuzzer_inputs 100000)
set(debug_info_fuzzer_inputs 3000)
set(packet_fuzzer_inputs 1500)
set(replay_fuzzer_inputs 3000)
set(segment_fuzzer_inputs 400)
set(spirv_fuzzer_inputs 5000)

add_custom_target(fuzzers)

# add_fuzzer(NAME SOURCES file... LIBRARIES target... [SEEDS folder...])
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;SEEDS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(fuzzers ${name})
  # libFuzzer adds what it finds to the first folder.
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  file(MAKE_DIRECTORY ${corpus})
  if(NOT ${name}_inputs)
    set(${name}_inputs 20000)
  endif()
  # Reloading goes by the clock, and comparisons would feed it addresses, which differ in each run.
  set(repeatable -seed=${SHADERLOG_FUZZ_SEED} -runs=${${name}_inputs} -reload=0 -use_cmp=0)
  # Left to grow slowly, inputs would stay under 100 bytes in so short a run.
  add_test(NAME ${name} COMMAND ${name} ${repeatable} -timeout=60 -max_len=8192 -len_control=0
                                ${corpus} ${arg_SEEDS})
  set_tests_properties(${name} PROPERTIES LABELS fuzz)
endfunction()

# The workloads' shaders, without the programs that run them.
set(spirv_seeds ${CMAKE_CURRENT_BINARY_DIR}/spirv_seeds)
file(MAKE_DIRECTORY ${spirv_seeds})
add_custom_target(spirv_seeds)
foreach(shader formats.comp small_types.comp push_tail.comp panic.comp paint.frag paint.tese paint.mesh ray.rgen)
  add_shader(spirv_seeds ../workloads/shaders/${shader} ${spirv_seeds}/${shader}.spv --target-env vulkan1.2)
endforeach()
add_shader(spirv_seeds ../workloads/shaders/hello.comp ${spirv_seeds}/debug_info.spv -gV)
add_shader(spirv_seeds ../workloads/shaders/slots.comp ${spirv_seeds}/slots.spv -DNESTED)
add_shader(spirv_seeds ../workloads/shaders/mixed_stages.spvasm ${spirv_seeds}/mixed_stages.spv)

set(debug_info_seeds ${CMAKE_CURRENT_BINARY_DIR}/debug_info_seeds)
file(MAKE_DIRECTORY ${debug_info_seeds})
add_shader(spirv_seeds ../workloads/shaders/scopes.comp ${debug_info_seeds}/lines.spv -g)
add_shader(spirv_seeds ../workloads/shaders/scopes.comp ${debug_info_seeds}/full.spv -gVS)
add_custom_command(TARGET spirv_seeds POST_BUILD
  COMMAND spirv-opt -O ${debug_info_seeds}/full.spv -o ${debug_info_seeds}/optimized.spv)

add_library(fuzz_entry OBJECT entry.cc)
foreach(name ${names})
  add_fuzzer(${name}_fuzzer SOURCES ${name}_fuzzer.cc LIBRARIES fuzz_entry shaderlog_expression shaderlog_spirv shaderlog_config
             SEEDS ${${name}_seeds})
endforeach()
foreach(name debug_info logpoint spirv)
  add_dependencies(${name}_fuzzer spirv_seeds)
endforeach()
target_compile_definitions(logpoint_fuzzer PRIVATE SCOPES_MODULE="${debug_info_seeds}/full.spv")

add_fuzzer(capture_fuzzer SOURCES capture_fuzzer.cc ../daemon/samples.cc LIBRARIES fuzz_entry shaderlog_transfer)
add_fuzzer(dap_fuzzer SOURCES dap_fuzzer.cc ../../viewer-cli/dap/message_reader.cc ../../viewer-cli/dap/request.cc
           LIBRARIES fuzz_entry shaderlog_base nlohmann_json::nlohmann_json SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/dap_seeds)
add_fuzzer(replay_fuzzer SOURCES replay_fuzzer.cc LIBRARIES fuzz_entry shaderlog_debugger SEEDS ${debug_info_seeds})
add_dependencies(replay_fuzzer spirv_seeds)
add_fuzzer(npy_fuzzer SOURCES npy_fuzzer.cc LIBRARIES fuzz_entry shaderlog_reference)
add_fuzzer(block_fuzzer SOURCES ../daemon/fuzz/block_fuzzer.cc LIBRARIES shaderlog_store)
add_fuzzer(segment_fuzzer SOURCES ../daemon/fuzz/segment_fuzzer.cc ../daemon/daemon_process.cc
           LIBRARIES shaderlog_store)
target_compile_definitions(segment_fuzzer PRIVATE SHADERLOGD="") # It starts no daemon.
