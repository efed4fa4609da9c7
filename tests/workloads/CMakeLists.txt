# vkplay and its shaders: Vulkan workloads that know nothing about shaderlog. All land in workloads/.

set(out ${PROJECT_BINARY_DIR}/workloads)
file(MAKE_DIRECTORY ${out})
pkg_check_modules(xcb REQUIRED IMPORTED_TARGET xcb)

file(GLOB sources CONFIGURE_DEPENDS vkplay/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(vkplay_parts OBJECT ${sources})
target_include_directories(vkplay_parts SYSTEM PUBLIC ${SPIRV_INCLUDE_DIR})
target_link_libraries(vkplay_parts PUBLIC vulkan_loader PkgConfig::xcb Threads::Threads)
add_executable(vkplay vkplay/main.cc)
add_executable(awkward awkward.cc)
add_executable(vklisten vklisten.cc)
add_executable(vkbindless vkbindless.cc)
file(GLOB sources CONFIGURE_DEPENDS vksteps/*.cc)
add_executable(vksteps ${sources})
add_dependencies(vksteps vkplay) # For its shaders.
foreach(program vkplay awkward vkbindless vklisten vksteps)
  target_link_libraries(${program} PRIVATE vkplay_parts)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${out})
endforeach()

# workload(NAME SOURCE [FLAG]...) builds shaders/SOURCE into NAME.spv. It also adds its arguments to shaders.list, from
# which a test compiles every shader again with another compiler.
file(WRITE ${out}/shaders.list "")
function(workload name source)
  file(APPEND ${out}/shaders.list "${ARGV}\n")
  add_shader(vkplay shaders/${source} ${out}/${name}.spv ${ARGN})
endfunction()

# Compute.
foreach(name buggy flood formats hello long_loop no_push panic push_tail reduce_max sized slow sparse)
  workload(${name} ${name}.comp)
endforeach()
workload(reduce_max.printf reduce_max.comp -DPRINTF)
workload(scopes scopes.comp -gVS)
workload(sized.id sized.comp --target-env vulkan1.3)
workload(small_types small_types.comp --target-env vulkan1.2)

# For vksteps.
workload(touch touch.comp)
foreach(variant add append scale total)
  string(TOUPPER ${variant} macro)
  workload(touch.${variant} touch.comp -D${macro})
endforeach()
workload(touch_image touch_image.comp)
foreach(variant add load pick sample)
  string(TOUPPER ${variant} macro)
  workload(touch_image.${variant} touch_image.comp -D${macro})
endforeach()

# The same greeting in every dialect.
foreach(set 3 7 31)
  workload(hello.set${set} hello.comp -DSET=${set})
endforeach()
foreach(minor RANGE 6)
  workload(hello.spirv1.${minor} hello.comp --target-env spirv1.${minor})
endforeach()
workload(hello.memory_model hello.comp -DMEMORY_MODEL --target-env vulkan1.2)
workload(hello.debug_info hello.comp -gV)
workload(hello.hlsl hello.comp.hlsl -e main)

# Readers of the last pushed word, for the default size and for the limits that drivers have.
foreach(bytes 128 256)
  workload(push_tail.${bytes} push_tail.comp -DBYTES=${bytes})
endforeach()
foreach(bytes 16 128 256)
  workload(read_tail.${bytes} read_tail.comp -DBYTES=${bytes})
  workload(read_tail.${bytes}.vert read_tail.vert -DBYTES=${bytes})
endforeach()

# Graphics.
workload(mixed_stages mixed_stages.spvasm)
foreach(source triangle.vert triangle.frag paint.vert paint.tesc paint.tese paint.geom paint.frag)
  workload(${source} ${source})
endforeach()
workload(paint.view.vert paint.vert -DVIEW --target-env vulkan1.1)
workload(paint.view.frag paint.frag -DVIEW --target-env vulkan1.1)
workload(paint.sample.frag paint.frag -DSAMPLE)
workload(paint.split.frag paint.frag -DSPLIT)
workload(paint.quiet.frag paint.frag -DQUIET)

# Meshes and rays, which need SPIR-V 1.4.
foreach(source paint.task paint.mesh ray.rgen ray.rahit ray.rchit ray.rmiss ray.rint ray.rcall)
  workload(${source} ${source} --target-env vulkan1.2)
endforeach()

# Messages.
set(macros -I${PROJECT_SOURCE_DIR}/agent/include)
workload(levels levels.comp ${macros})
workload(levels.hlsl levels.comp.hlsl -e main ${macros})
foreach(name bad_formats diverge scribble)
  workload(${name} ${name}.comp)
endforeach()

# Debug buffers in place of printf.
foreach(source breadcrumbs.comp breadcrumbs.frag)
  string(REPLACE .comp "" name ${source})
  workload(${name} ${source} ${macros})
endforeach()
workload(breadcrumbs.hlsl breadcrumbs.comp.hlsl -e main ${macros})
foreach(name logger slots text_logger)
  workload(${name} ${name}.comp)
endforeach()
workload(logger.id logger.comp --target-env vulkan1.3)
workload(logger.cursor logger.comp -DCURSOR)
workload(logger.address logger.comp -DADDRESS --target-env vulkan1.2)
workload(text_logger.digits text_logger.comp -DDIGITS)
workload(slots.nested slots.comp -DNESTED)

add_library(own_libraries MODULE own_libraries.cc)
target_link_libraries(own_libraries PRIVATE protobuf::libprotobuf spdlog::spdlog)
target_compile_options(own_libraries PRIVATE -O0)
set_target_properties(own_libraries PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${out})

add_library(failing_malloc MODULE failing_malloc.cc)
target_link_libraries(failing_malloc PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(failing_malloc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${out})
