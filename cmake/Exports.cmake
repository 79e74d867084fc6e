# Decides which symbols a shared library exports.
include_guard()

# Hides every symbol of `target` that matches none of the remaining arguments, which are patterns.
function(twite_export_only target)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports")
  if(APPLE)
    list(JOIN ARGN "\n_" patterns)
    file(CONFIGURE OUTPUT "${file}" CONTENT "_${patterns}\n")
    target_link_options(${target} PRIVATE "LINKER:-exported_symbols_list,${file}")
  else()
    list(JOIN ARGN ";\n" patterns)
    file(CONFIGURE OUTPUT "${file}" CONTENT "{\nglobal:\n${patterns};\nlocal: *;\n};\n")
    target_link_options(${target} PRIVATE "LINKER:--version-script=${file}"
      LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions LINKER:--no-undefined)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${file}")
endfunction()

# Sets `out` to patterns for the classes and functions that the headers of include/twite declare.
# They match mangled names, because a template's demangled name starts with its return type.
function(twite_get_public_cxx_symbols out)
  set(declaration "^[a-zA-Z][^(=]* ([A-Z][A-Za-z0-9]*)(\\(| {)")
  file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/twite/*.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(patterns)
  foreach(header IN LISTS headers)
    file(STRINGS "${header}" lines REGEX "${declaration}")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "( final)? : .*" " {" line "${line}")  # Drops the base classes.
      if(line MATCHES "${declaration}")
        string(LENGTH "${CMAKE_MATCH_1}" length)
        set(mangled "5twite${length}${CMAKE_MATCH_1}*")
        list(APPEND patterns "_ZN${mangled}" "_ZNK${mangled}" "_ZT?N${mangled}")
      endif()
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES patterns)
  set(${out} ${patterns} PARENT_SCOPE)
endfunction()
