cmake_minimum_required(VERSION 3.25)
project(shaderlog VERSION 0.1.0 LANGUAGES CXX)

option(SHADERLOG_TOOLS "Build the CLI, the daemon and the layer, and not just the C API" ${PROJECT_IS_TOP_LEVEL})
option(SHADERLOG_TESTS "Build the tests and their workloads" ${PROJECT_IS_TOP_LEVEL})
option(SHADERLOG_ASSERTS "Check invariants, and abort if one fails" OFF)
option(SHADERLOG_UNITY "Compile the files of each target as one unit" ON)
option(SHADERLOG_WERROR "Treat compiler warnings as errors" OFF)
option(SHADERLOG_FUZZ "Build the fuzzers, and instrument everything for them. Needs Clang." OFF)
set(SHADERLOG_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
set(SHADERLOG_VULKAN_HEADERS "" CACHE PATH "The include folder of current Vulkan headers, to use in place of a download")

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
if(SHADERLOG_TOOLS)
  include(cmake/shaders.cmake)
endif()

add_subdirectory(lib libraries) # The build's lib/ is for what gets installed.
add_subdirectory(agent)

if(NOT SHADERLOG_TOOLS)
  if(NOT PROJECT_IS_TOP_LEVEL) # The other project builds only what it links.
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  return()
endif()

add_subdirectory(proto)
add_subdirectory(daemon)
add_subdirectory(viewer-cli)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples)
  add_subdirectory(deploy/vscode)
  include(cmake/install.cmake)
  include(cmake/packages.cmake)
endif()

if(SHADERLOG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
