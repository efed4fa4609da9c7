add_library(shaderlog_expression STATIC binding.cc component.cc evaluation.cc expression.cc logpoint.cc
  operand.cc)
target_link_libraries(shaderlog_expression PUBLIC shaderlog_record)
