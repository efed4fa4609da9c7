# How everything in the project is compiled, and where it lands.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# The static libraries end up inside the layer, which exports nothing but the loader's entry point.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The build tree has the layout of an installation: programs find each other relative to themselves.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Most of a file's compile time goes to the standard headers and their templates. One unit for each target
# shares that work, so names that are private to a file must still be unique within its target.
set(CMAKE_UNITY_BUILD ${SHADERLOG_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# optimize_lightly(TARGET...) is for code that is never hot, where more would only slow the build.
function(optimize_lightly)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(SHADERLOG_VERSION="${PROJECT_VERSION}")
# Keeps the checkout's path out of the programs, and out of ccache's keys.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# Designated initializers leave fields out on purpose, Vulkan's above all.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these on every "text" + std::string, and on nested aggregate initializers.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(SHADERLOG_WERROR)
  add_compile_options(-Werror)
endif()
if(SHADERLOG_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "SHADERLOG_FUZZ needs libFuzzer: configure a new folder with -DCMAKE_CXX_COMPILER=clang++")
  endif()
  set(SHADERLOG_SANITIZE fuzzer-no-link,address,undefined)
  # How deep the stack gets varies with its address, and would send each run its own way.
  add_compile_options(-O1 -fno-sanitize-coverage=stack-depth)
endif()
if(SHADERLOG_SANITIZE)
  add_compile_options(-fsanitize=${SHADERLOG_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${SHADERLOG_SANITIZE})
endif()
