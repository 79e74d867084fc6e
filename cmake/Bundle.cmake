# Collects object files, so that one library can contain its dependencies without recompiling them.
include_guard()

# Sets `out` to the static and object libraries among the remaining arguments and all that they link.
function(twite_get_linked_libraries out)
  set(pending ${ARGN})
  set(visited)
  set(libraries)
  while(pending)
    list(POP_FRONT pending target)
    string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE|TARGET_OBJECTS):(.*)>$" "\\2" target "${target}")
    if(NOT TARGET "${target}")
      continue()
    endif()
    get_target_property(target ${target} NAME)  # Resolves an alias.
    get_target_property(imported ${target} IMPORTED)
    if(imported OR target IN_LIST visited)
      continue()
    endif()
    list(APPEND visited ${target})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      list(APPEND libraries ${target})
    endif()
    get_property(linked TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "^\\$<TARGET_OBJECTS:")
    list(APPEND pending ${linked} ${sources})
  endwhile()
  set(${out} ${libraries} PARENT_SCOPE)
endfunction()

# Adds a library of `type` that is made of the objects of the remaining arguments.
function(twite_add_bundle target type)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} ${type} ${objects})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX
    ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endfunction()
