# Installs the licences of the dependencies that an installed file holds. NOTICE lists them.
include_guard()

# The remaining arguments name dependencies beyond those of the runtime.
function(twite_install_licenses destination component)
  foreach(name IN LISTS twite_runtime_dependencies ARGN)
    string(TOUPPER "TWITE_${name}_SOURCE_DIR" source_dir)
    # README.ijg holds the licence of the Independent JPEG Group.
    file(GLOB licenses LIST_DIRECTORIES false "${${source_dir}}/LICENSE*"
      "${${source_dir}}/COPYING" "${${source_dir}}/README.ijg")
    install(FILES ${licenses} DESTINATION "${destination}/${name}" COMPONENT ${component})
  endforeach()
endfunction()

function(twite_install_wheel_licenses nanobind_package)
  set(destination "${SKBUILD_METADATA_DIR}/licenses")
  twite_install_licenses("${destination}" python ${twite_command_dependencies})
  file(GLOB license "${nanobind_package}/../nanobind-*.dist-info/licenses/LICENSE")
  # nanobind holds robin-map, whose licence is only in the comment that opens its headers.
  file(READ "${nanobind_package}/ext/robin_map/include/tsl/robin_map.h" header)
  string(FIND "${header}" "#ifndef" end)
  string(SUBSTRING "${header}" 0 ${end} comment)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/LICENSE-robin-map" "${comment}")
  install(FILES ${license} "${CMAKE_CURRENT_BINARY_DIR}/LICENSE-robin-map"
    DESTINATION "${destination}/nanobind" COMPONENT python)
endfunction()
