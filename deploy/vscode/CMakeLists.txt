# The VS Code extension. A .vsix is a zip file with two manifests, so packing it takes no tool but CMake.

set(staging ${CMAKE_CURRENT_BINARY_DIR}/staging)
configure_file(extension.vsixmanifest ${staging}/extension.vsixmanifest @ONLY)
configure_file(content_types.xml "${staging}/[Content_Types].xml" COPYONLY)
configure_file(package.json ${staging}/extension/package.json @ONLY)
configure_file(extension.js ${staging}/extension/extension.js COPYONLY)
configure_file(README.md ${staging}/extension/README.md COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/LICENSE ${staging}/extension/LICENSE.txt COPYONLY)
set(files extension.vsixmanifest "[Content_Types].xml" extension/package.json extension/extension.js
          extension/README.md extension/LICENSE.txt)
list(TRANSFORM files PREPEND ${staging}/ OUTPUT_VARIABLE staged)

set(folder ${PROJECT_BINARY_DIR}/share/shaderlog)
add_custom_command(OUTPUT ${folder}/shaderlog.vsix
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
                   COMMAND ${CMAKE_COMMAND} -E tar cf ${folder}/shaderlog.vsix --format=zip ${files}
                   WORKING_DIRECTORY ${staging} DEPENDS ${staged} COMMENT "Packing the VS Code extension" VERBATIM)
add_custom_target(shaderlog_vsix ALL DEPENDS ${folder}/shaderlog.vsix)
