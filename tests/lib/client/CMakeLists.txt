add_unit_test(client_test SOURCES client_test.cc LIBRARIES shaderlog_client)
target_compile_definitions(client_test PRIVATE SHADERLOGD="$<TARGET_FILE:shaderlogd>")
add_dependencies(client_test shaderlogd)
