# What an installation holds. Its parts find each other by relative paths, so the layout is fixed and the prefix is free.

include(CMakePackageConfigHelpers)
set(packaging ${PROJECT_SOURCE_DIR}/deploy/packaging)
set(share ${PROJECT_BINARY_DIR}/share)

# The programs and the layer.
set_target_properties(shaderlog PROPERTIES EXPORT_NAME cli)
install(TARGETS shaderlog EXPORT shaderlog RUNTIME DESTINATION bin)
install(TARGETS shaderlogd RUNTIME DESTINATION bin)
install(TARGETS shaderlog_forward shaderlog_selftest RUNTIME DESTINATION libexec/shaderlog)
install(TARGETS VkLayer_shaderlog LIBRARY DESTINATION lib)
install(DIRECTORY ${share}/shaderlog ${share}/vulkan DESTINATION share)
# systemd searches share/ under ~/.local too, which it doesn't lib/.
install(DIRECTORY deploy/systemd/ DESTINATION share/systemd/user)

# The C API and the shader headers.
set_target_properties(libshaderlog PROPERTIES EXPORT_NAME shaderlog)
install(TARGETS libshaderlog EXPORT shaderlog LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY agent/include/ DESTINATION include FILES_MATCHING PATTERN "shaderlog*")
install(EXPORT shaderlog NAMESPACE shaderlog:: FILE shaderlog-targets.cmake DESTINATION lib/cmake/shaderlog)
set(version_file ${PROJECT_BINARY_DIR}/deploy/shaderlog-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion)
install(FILES ${packaging}/shaderlog-config.cmake ${version_file} DESTINATION lib/cmake/shaderlog)
configure_file(${packaging}/shaderlog.pc.in deploy/shaderlog.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/deploy/shaderlog.pc DESTINATION lib/pkgconfig)

# The manual. Each program writes its own man pages and completions, so a cross build needs an emulator for them.
install(FILES LICENSE README.md DESTINATION share/doc/shaderlog)
install(DIRECTORY docs examples DESTINATION share/doc/shaderlog REGEX "/(node_modules|CMakeLists.txt)$" EXCLUDE)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT ${share}/man/man1/shaderlog.1
                     COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/man
                     COMMAND shaderlogd --write-manual ${share}
                     COMMAND shaderlog --write-manual ${share}
                     DEPENDS shaderlog shaderlogd COMMENT "Writing man pages and completions" VERBATIM)
  add_custom_target(shaderlog_man_pages ALL DEPENDS ${share}/man/man1/shaderlog.1)
  install(DIRECTORY ${share}/man ${share}/bash-completion ${share}/zsh DESTINATION share)
endif()
