cmake_minimum_required(VERSION 3.25)
project(shaderlog VERSION 0.1.0 LANGUAGES CXX)

option(SHADERLOG_TESTS "Build the tests and their workloads" ${PROJECT_IS_TOP_LEVEL})
option(SHADERLOG_WERROR "Treat compiler warnings as errors" OFF)
set(SHADERLOG_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
set(SHADERLOG_VULKAN_HEADERS "" CACHE PATH "A folder that holds vulkan/vulkan.h, to use in place of the system's")

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/shaders.cmake)

add_subdirectory(base)
add_subdirectory(record)
add_subdirectory(spirv)
add_subdirectory(proto)
add_subdirectory(viewer-cli)
add_subdirectory(examples)

if(SHADERLOG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
