add_library(shaderlog_printf STATIC argument.cc printf_format.cc printf_value.cc)
target_link_libraries(shaderlog_printf PUBLIC shaderlog_base)
