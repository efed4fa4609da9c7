# find_package(shaderlog) gives:
#
#   shaderlog::shaderlog   the C API
#   shaderlog::cli         the shaderlog command, for add_test()
#   shaderlog_SHADER_DIR   the folder of the shader headers

include("${CMAKE_CURRENT_LIST_DIR}/shaderlog-targets.cmake")
get_target_property(shaderlog_SHADER_DIR shaderlog::shaderlog INTERFACE_INCLUDE_DIRECTORIES)
