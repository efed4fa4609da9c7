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
add_subdirectory(agent)
add_subdirectory(lib)
add_subdirectory(fuzz)
