find_program(GLSLANG glslangValidator REQUIRED)
find_program(SPIRV_AS spirv-as REQUIRED)

# add_shader(TARGET SOURCE OUTPUT [FLAG]...) builds SOURCE into the SPIR-V file OUTPUT along with TARGET.
# The compiler runs in SOURCE's folder, so that records name the bare file.
function(add_shader target source output)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET source FILENAME name)
  if(name MATCHES "\\.spvasm$")
    set(compile ${SPIRV_AS} --target-env vulkan1.0 ${ARGN} ${name} -o ${output})
  else()
    set(compile ${GLSLANG} -V -g --quiet ${ARGN} ${name} -o ${output})
  endif()
  file(GLOB includes ${folder}/*.glsl ${PROJECT_SOURCE_DIR}/agent/include/*sl)
  add_custom_command(OUTPUT ${output} COMMAND ${compile} DEPENDS ${source} ${includes}
                     WORKING_DIRECTORY ${folder} VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
