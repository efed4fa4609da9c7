# The .deb and the tarball. `cpack` in the build folder makes both, in packages/.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME shaderlog-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The shaderlog project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "journalctl for GPU shaders")
set(CPACK_PACKAGE_DESCRIPTION [[
Run an unmodified Vulkan program under shaderlog, and every shader printf
becomes a stored record that knows its dispatch, workgroup, thread and source
line. This package has the command, the daemon, the Vulkan layer, the C API
and the shader headers.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/deploy/packaging/finish_staging.cmake)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libvulkan1) # The self-test opens it at run time, which dpkg-shlibdeps can't see.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "less, mesa-vulkan-drivers | vulkan-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, glslang-tools")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/packaging/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
