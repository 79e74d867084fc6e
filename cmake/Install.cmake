# Defines the install rules. `cmake --install` requires the target twite_package to be built.
include_guard()
include(Bundle)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(Licenses)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/twite")
# Only Twite's targets search the directories of third-party files, so they shadow no other copy.
set(private_include_dir "${CMAKE_INSTALL_INCLUDEDIR}/twite/third_party")
set(private_library_dir "${CMAKE_INSTALL_LIBDIR}/twite")
set(licensed)

# Installs the headers below `directory` in the private include directory of the dependency `name`.
function(twite_install_private_headers name directory)
  install(DIRECTORY "${directory}" DESTINATION "${private_include_dir}/${name}"
    FILES_MATCHING PATTERN "*.h" PATTERN "*.inc")
endfunction()

twite_get_linked_libraries(runtime_libraries twite_c)
# With the unused micro-kernels, the archive also links without --gc-sections.
twite_get_linked_libraries(static_libraries twite_c microkernels-all)
twite_add_bundle(twite_static STATIC ${static_libraries})
target_link_libraries(twite_static INTERFACE -pthread m)

# The shared library exports the C API and, except in a selective build, the C++ API with the parts
# of Abseil that its headers use. The symbols that it links from other libraries are hidden.
set(exported_libraries twite_c)
set(exports TfLite* Twite*)
if(NOT TWITE_MODELS)
  set(exported_libraries ${runtime_libraries})
  list(FILTER exported_libraries INCLUDE REGEX "^(twite_.*|${twite_exported_abseil_targets})$")
  twite_get_public_cxx_symbols(cxx_exports)
  list(APPEND exports ${cxx_exports} _ZN4absl* _ZNK4absl* _ZT?N4absl*)
endif()
twite_add_bundle(twite_shared SHARED ${exported_libraries})
target_link_libraries(twite_shared PRIVATE twite_runtime)
twite_export_only(twite_shared ${exports})
if(TWITE_MODELS AND NOT APPLE)
  target_link_options(twite_shared PRIVATE LINKER:--no-eh-frame-hdr
    "LINKER:-T,${CMAKE_CURRENT_LIST_DIR}/trim/no-unwind-tables.ld")
endif()
# Before 1.0, each minor version has an ABI of its own.
set_target_properties(twite_shared PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set_target_properties(twite_shared PROPERTIES OUTPUT_NAME twite EXPORT_NAME twite)
set_target_properties(twite_static PROPERTIES OUTPUT_NAME twite EXPORT_NAME static)
foreach(library IN ITEMS twite_shared twite_static)
  target_compile_features(${library} INTERFACE cxx_std_20)
endforeach()
install(TARGETS twite_shared twite_static EXPORT twite-targets INCLUDES DESTINATION
  "${CMAKE_INSTALL_INCLUDEDIR}" "${private_include_dir}/abseil")
add_custom_target(twite_package)
add_dependencies(twite_package twite_shared twite_static)

install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/twite" "${PROJECT_BINARY_DIR}/generated/twite"
  TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
install(DIRECTORY "${twite_tflite_include_dir}/" TYPE INCLUDE)
twite_install_private_headers(abseil "${TWITE_ABSEIL_SOURCE_DIR}/absl")
twite_install_private_headers(flatbuffers "${TWITE_FLATBUFFERS_SOURCE_DIR}/include/flatbuffers")

# The name by which programs link or load TensorFlow Lite.
set(alias "${PROJECT_BINARY_DIR}/lib/libtensorflowlite_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
file(CREATE_LINK "libtwite${CMAKE_SHARED_LIBRARY_SUFFIX}" "${alias}" SYMBOLIC)
install(FILES "${alias}" TYPE LIB)

file(RELATIVE_PATH prefix_from_pc "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
foreach(name IN ITEMS twite twite-c)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/${name}.pc.in" ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()

if(TARGET twite_java)
  install(TARGETS twite_jni LIBRARY COMPONENT java EXCLUDE_FROM_ALL)
  get_target_property(jar twite_java JAR_FILE)
  install(FILES "${jar}" DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/java"
    COMPONENT java EXCLUDE_FROM_ALL)
endif()

if(TWITE_BUILD_TOOLS)
  install(TARGETS twite_command)
  add_dependencies(twite_package twite_command)
  list(APPEND licensed ${twite_command_dependencies})
endif()

if(TARGET twite_test)
  set(googletest_libraries gmock gmock_main gtest gtest_main)
  twite_get_linked_libraries(harness_libraries twite_test)
  list(REMOVE_ITEM harness_libraries ${runtime_libraries} ${googletest_libraries})
  twite_add_bundle(twite_test_static STATIC ${harness_libraries})
  set_target_properties(twite_test_static PROPERTIES OUTPUT_NAME twite_test EXPORT_NAME test)
  add_dependencies(twite_package twite_test_static ${googletest_libraries})

  install(TARGETS twite_test_static EXPORT twite-test-targets)
  install(EXPORT twite-test-targets NAMESPACE twite:: DESTINATION "${package_dir}")
  foreach(library IN LISTS googletest_libraries)
    install(FILES $<TARGET_FILE:${library}> DESTINATION "${private_library_dir}")
  endforeach()
  twite_install_private_headers(googletest "${TWITE_GOOGLETEST_SOURCE_DIR}/googletest/include/gtest")
  twite_install_private_headers(googletest "${TWITE_GOOGLETEST_SOURCE_DIR}/googlemock/include/gmock")
  list(APPEND licensed googletest)
endif()

install(EXPORT twite-targets NAMESPACE twite:: DESTINATION "${package_dir}")
configure_package_config_file("${CMAKE_CURRENT_LIST_DIR}/twite-config.cmake.in" twite-config.cmake
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR private_include_dir private_library_dir)
write_basic_package_version_file(twite-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/twite-config.cmake"
  "${PROJECT_BINARY_DIR}/twite-config-version.cmake" DESTINATION "${package_dir}")

set(license_dir "${CMAKE_INSTALL_DATAROOTDIR}/licenses/twite")
install(FILES LICENSE NOTICE DESTINATION "${license_dir}")
twite_install_licenses("${license_dir}" Unspecified ${licensed})
