add_library(shaderlog_manual STATIC bash_completion.cc fit_help.cc man_page.cc manual.cc values.cc zsh_completion.cc)
target_link_libraries(shaderlog_manual PUBLIC shaderlog_base)
target_compile_options(shaderlog_manual PRIVATE $<$<CONFIG:Release>:-Os>) # It runs once, in the build.
