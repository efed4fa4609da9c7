add_library(shaderlog_base STATIC assert.cc bytes.cc columns.cc error.cc file.cc fmt.cc hash.cc process.cc
  spelling.cc text.cc time.cc units.cc)
target_link_libraries(shaderlog_base PUBLIC Threads::Threads)
target_include_directories(shaderlog_base SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>
                                                 PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(shaderlog_base PRIVATE SHADERLOG_ASSERTS=$<BOOL:${SHADERLOG_ASSERTS}>)
