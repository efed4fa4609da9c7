# write_enum_names(HEADER PREFIX OUTPUT) writes "{NUMBER, "NAME"}," for each line "PREFIXNAME = NUMBER," of a header.
function(write_enum_names header prefix output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  set(pattern "^ +${prefix}([A-Za-z0-9]+) = ([0-9]+),.*")
  file(STRINGS ${header} rows REGEX ${pattern})
  list(TRANSFORM rows REPLACE ${pattern} "{\\2, \"\\1\"},\n")
  string(JOIN "" text ${rows})
  file(CONFIGURE OUTPUT ${output} CONTENT "${text}")
endfunction()
