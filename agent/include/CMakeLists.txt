# A project that wants the shader headers alone can add just this folder, which has no dependencies.
set(shaderlog_SHADER_DIR ${CMAKE_CURRENT_SOURCE_DIR} CACHE INTERNAL "The folder of shaderlog's shader headers")
