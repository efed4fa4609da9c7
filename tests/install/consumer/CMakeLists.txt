# A project that uses shaderlog: the installed one, or the one at REPOSITORY and COMMIT.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

if(REPOSITORY)
  if(SHADERS_ONLY)
    set(part SOURCE_SUBDIR agent/include)
  endif()
  include(FetchContent)
  FetchContent_Declare(shaderlog GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT} ${part})
  FetchContent_MakeAvailable(shaderlog)
else()
  find_package(shaderlog 0.1 REQUIRED)
endif()

add_custom_command(OUTPUT checked.spv DEPENDS checked.comp VERBATIM
                   COMMAND glslangValidator -V -g -I${shaderlog_SHADER_DIR} ${PROJECT_SOURCE_DIR}/checked.comp -o checked.spv)
add_custom_target(shaders ALL DEPENDS checked.spv)
if(SHADERS_ONLY)
  return()
endif()

add_executable(greet greet.c)
target_link_libraries(greet PRIVATE shaderlog::shaderlog)

enable_testing()
if(TARGET shaderlog::cli)
  add_test(NAME greet COMMAND shaderlog::cli run --fail-on error -- $<TARGET_FILE:greet>)
endif()
if(PLAYER)
  set(GROUPS 2 CACHE STRING "How many workgroups to run. Over 2 trips the shader's assert.")
  add_test(NAME shader COMMAND ${PLAYER} checked.spv --groups=${GROUPS})
endif()
