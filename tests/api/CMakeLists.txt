add_executable(api_user api_user.cc)
target_link_libraries(api_user PRIVATE libshaderlog Threads::Threads)
target_compile_options(api_user PRIVATE -O0)
set_target_properties(api_user PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
