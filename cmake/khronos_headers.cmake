# Sets VULKAN_INCLUDE_DIR, VULKAN_REGISTRY and SPIRV_INCLUDE_DIR to current headers. The layer can only capture through
# the commands, structs and instructions that it was built to know, and most distributions' headers are years behind.

set(vulkan_patch 363)
set(vulkan_version 1.4.${vulkan_patch})
set(spirv_opcode OpAbortKHR) # These headers have no version number, so a recent opcode stands for one.

# These two are validators for find_path.
function(check_vulkan_headers result folder)
  file(STRINGS ${folder}/vulkan/vulkan_core.h patch REGEX "^#define VK_HEADER_VERSION [0-9]+")
  string(REGEX MATCH "[0-9]+" patch "${patch}")
  if(NOT patch GREATER_EQUAL vulkan_patch OR NOT EXISTS ${folder}/../share/vulkan/registry/vk.xml)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(check_spirv_headers result folder)
  file(STRINGS ${folder}/spirv/unified1/spirv.hpp found REGEX " ${spirv_opcode} = ")
  if(NOT found)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# find_current_headers(RESULT OPTION HEADER VALIDATOR DESCRIPTION) takes the first folder that the validator accepts: the
# one that the variable OPTION names, the system's, or that of deploy/current-headers. The result isn't cached, so a build
# folder outlives an update of the sources, and the loss of the download.
function(find_current_headers result option header validator description)
  set(named "${${option}}")
  if(named)
    get_filename_component(named "${named}" ABSOLUTE)
    find_path(current_headers ${header} PATHS ${named} VALIDATOR ${validator} NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(NOT current_headers)
      message(WARNING "Ignoring ${option}: ${named} doesn't hold ${description}. 'cmake -U ${option}' forgets it.")
    endif()
  endif()
  find_path(current_headers ${header} VALIDATOR ${validator} NO_CACHE)
  if(NOT current_headers)
    message(STATUS "Taking ${description} from Debian's testing suite")
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/deploy/current-headers ${vulkan_patch}
                    OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
    find_path(current_headers ${header} PATHS ${prefix}/include VALIDATOR ${validator} NO_CACHE NO_DEFAULT_PATH
              NO_CMAKE_FIND_ROOT_PATH)
  endif()
  if(NOT current_headers)
    message(FATAL_ERROR "shaderlog needs ${description}. This system has none, and none could be downloaded. "
                        "Install Khronos's under any prefix, and configure with -D${option}=PREFIX/include. "
                        "docs/install.md has the commands.")
  endif()
  cmake_path(SET folder NORMALIZE ${current_headers})
  string(REGEX REPLACE "/$" "" folder ${folder})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${header})
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

find_current_headers(VULKAN_INCLUDE_DIR SHADERLOG_VULKAN_HEADERS vulkan/vulkan_core.h check_vulkan_headers
                     "Vulkan headers of ${vulkan_version} or later and their vk.xml")
find_current_headers(SPIRV_INCLUDE_DIR SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp check_spirv_headers
                     "SPIR-V headers that have ${spirv_opcode}")
cmake_path(SET VULKAN_REGISTRY NORMALIZE ${VULKAN_INCLUDE_DIR}/../share/vulkan/registry/vk.xml)
