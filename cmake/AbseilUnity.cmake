# Compiles the parts of Abseil that Twite links as a few unity builds, because each of their source
# files spends most of its compile time parsing the same standard headers.
include_guard()
include(Bundle)

# Matches the Abseil targets that libtwite.so exports, because the public headers use them.
set(twite_exported_abseil_targets
  "(absl_)?(raw_logging_internal|status|statusor|strings|throw_delegate)")

# Moves the sources of the Abseil libraries in the remaining arguments to a new library, `target`.
# The emptied libraries link `target`, so their names remain valid dependencies.
function(_twite_merge_abseil_libraries target)
  set(empty_source "${PROJECT_BINARY_DIR}/dependencies/abseil/empty.cc")
  file(CONFIGURE OUTPUT "${empty_source}" CONTENT "")
  add_library(${target} STATIC EXCLUDE_FROM_ALL)
  foreach(library IN LISTS ARGN)
    get_target_property(source_dir ${library} SOURCE_DIR)
    get_target_property(sources ${library} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cc$")
    list(TRANSFORM sources PREPEND "${source_dir}/")
    target_sources(${target} PRIVATE ${sources})
    set_property(TARGET ${library} PROPERTY SOURCES "${empty_source}")
    set_property(TARGET ${library} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${target})
  endforeach()
  target_link_libraries(${target} PRIVATE ${ARGN})
  # GCC gives this warning only for included files, which a unity build makes of every source.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 LINK_INTERFACE_MULTIPLICITY 3)
endfunction()

# Merges the Abseil libraries in the arguments and all their dependencies. Any other Abseil library
# is still built from its own sources if a target links it.
function(twite_merge_abseil)
  twite_get_linked_libraries(exported ${ARGN})
  set(hidden ${exported})
  list(FILTER exported INCLUDE REGEX "^${twite_exported_abseil_targets}$")
  list(REMOVE_ITEM hidden ${exported})
  # Install.cmake links every object of a library named twite_* into libtwite.so and exports it.
  _twite_merge_abseil_libraries(twite_abseil_exported ${exported})
  _twite_merge_abseil_libraries(absl_hidden_by_twite ${hidden})

  # Each of these files defines a file-local name that another file of its library also defines.
  set(conflicting_sources debugging/internal/utf8_for_code_point.cc strings/numbers.cc
    time/internal/cctz/src/time_zone_posix.cc time/time.cc)
  list(TRANSFORM conflicting_sources PREPEND "${TWITE_ABSEIL_SOURCE_DIR}/absl/")
  set_source_files_properties(${conflicting_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
