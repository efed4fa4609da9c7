find_package(GTest REQUIRED)

# add_unit_test(NAME SOURCES file... LIBRARIES target...) builds one GoogleTest program, which CTest runs.
function(add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0) # Optimizing test bodies only slows the build.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_subdirectory(workloads)
add_subdirectory(daemon)
add_subdirectory(viewer-cli)
add_subdirectory(fault_layer)
add_subdirectory(api)
add_unit_test(libraries_test
  SOURCES agent/crew_test.cc agent/ledger_test.cc agent/link_test.cc base/base_test.cc proto/framing_test.cc
          record/batch_test.cc record/buffer_test.cc record/packet_test.cc record/printf_test.cc record/race_test.cc
          record/sieve_test.cc
  LIBRARIES shaderlog_agent shaderlog_proto)
add_unit_test(hazards_test SOURCES agent/ordering_test.cc record/footprint_test.cc LIBRARIES shaderlog_ordering)
add_subdirectory(spirv)
add_subdirectory(fuzz)
