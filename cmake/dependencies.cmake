# Third-party libraries. deploy/setup.sh names the Debian package of each.

# For the C API, which takes only headers from them.
find_package(Threads REQUIRED)
if(NOT TARGET fmt::fmt) # A project that includes this one may have its own.
  find_package(fmt REQUIRED)
endif()
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

if(NOT SHADERLOG_TOOLS)
  find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED) # The C API reads no shader, so any version does.
  return()
endif()

find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.65 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_path(STB_INCLUDE_DIR stb/stb_image_write.h REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

# The headers are chosen apart from the loader, which may be much older.
include(${CMAKE_CURRENT_LIST_DIR}/khronos_headers.cmake)
find_library(VULKAN_LOADER vulkan REQUIRED)
add_library(vulkan_headers INTERFACE)
target_include_directories(vulkan_headers SYSTEM INTERFACE ${VULKAN_INCLUDE_DIR})
add_library(vulkan_loader INTERFACE)
target_link_libraries(vulkan_loader INTERFACE vulkan_headers ${VULKAN_LOADER})
