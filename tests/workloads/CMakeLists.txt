# vkplay and its shaders: Vulkan workloads that know nothing about shaderlog. All land in workloads/.

set(out ${PROJECT_BINARY_DIR}/workloads)
file(MAKE_DIRECTORY ${out})
pkg_check_modules(xcb REQUIRED IMPORTED_TARGET xcb)

add_executable(vkplay vkplay/main.cc vkplay/vk.cc vkplay/window.cc)
target_link_libraries(vkplay PRIVATE vulkan_loader PkgConfig::xcb Threads::Threads)
set_target_properties(vkplay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${out})

# workload(NAME SOURCE [FLAG]...) builds shaders/SOURCE into NAME.spv.
function(workload name source)
  add_shader(vkplay shaders/${source} ${out}/${name}.spv ${ARGN})
endfunction()

# Compute.
foreach(name flood formats hello panic push_tail reduce_max slow sparse)
  workload(${name} ${name}.comp)
endforeach()
workload(reduce_max.printf reduce_max.comp -DPRINTF)
foreach(set 3 7 31)
  workload(hello.set${set} hello.comp -DSET=${set})
endforeach()
foreach(bytes 128 256)
  workload(push_tail.${bytes} push_tail.comp -DBYTES=${bytes})
endforeach()

# Graphics.
workload(mixed_stages mixed_stages.spvasm)
foreach(source triangle.vert triangle.frag)
  workload(${source} ${source})
endforeach()
