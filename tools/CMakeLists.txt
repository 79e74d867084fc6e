add_custom_command(OUTPUT metadata_generated.h
  COMMAND ${TWITE_FLATC} --cpp "${CMAKE_CURRENT_SOURCE_DIR}/twite/formats/metadata.fbs"
  DEPENDS twite/formats/metadata.fbs ${TWITE_FLATC})
add_custom_target(twite_metadata_header DEPENDS metadata_generated.h)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS twite/reporting/profile_page.html)
file(READ twite/reporting/profile_page.html page)
file(CONFIGURE OUTPUT profile_page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS twite/*/*.cc)
add_library(twite_cli STATIC ${sources})
add_dependencies(twite_cli twite_metadata_header)
target_include_directories(twite_cli SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(twite_cli PUBLIC twite_runtime twite_json absl::str_format
  PRIVATE twite_jpeg twite_miniaudio twite_samplerate twite_stb twite_stb_code twite_unzip)
# The command spends its time in the runtime, and -O2 would double the time to compile it.
target_compile_options(twite_cli PUBLIC -Og)
twite_precompile(twite_cli <filesystem> <nlohmann/json.hpp> <absl/strings/str_format.h>)
twite_set_warnings(twite_cli)

add_library(twite_stb_code STATIC twite/formats/stb.c)
target_link_libraries(twite_stb_code PRIVATE twite_stb)
target_compile_options(twite_stb_code PRIVATE -Og)
if(TWITE_SANITIZERS MATCHES "fuzzer")
  target_compile_definitions(twite_cli PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  # Third-party decoders get only the sanitizers that detect crashes, and not the rest of UBSan.
  foreach(decoder IN ITEMS twite_jpeg twite_miniaudio twite_samplerate twite_stb_code twite_unzip)
    target_compile_options(${decoder} PRIVATE -g1 -fno-sanitize=undefined
      -fsanitize=address,fuzzer-no-link,integer-divide-by-zero -fno-sanitize-recover=all
      -fno-sanitize-coverage=trace-cmp,stack-depth)
  endforeach()
endif()

add_executable(twite_command twite/main.cc)
set_target_properties(twite_command PROPERTIES OUTPUT_NAME twite)
target_link_libraries(twite_command PRIVATE twite_cli CLI11::CLI11)
if(SKBUILD)
  install(TARGETS twite_command DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT python)
endif()

add_executable(twite_operator_table operator_table/main.cc)
target_link_libraries(twite_operator_table PRIVATE twite_runtime)

add_executable(twite_time_calls EXCLUDE_FROM_ALL overhead/time_calls.cc)
target_link_libraries(twite_time_calls PRIVATE twite::twite)

# This target exists for the linter. The tests build the example against an install.
add_library(twite_classify OBJECT EXCLUDE_FROM_ALL ../examples/classify/cpp/classify.cc)
target_link_libraries(twite_classify PRIVATE twite::twite twite_stb)

foreach(tool IN ITEMS twite_command twite_operator_table twite_time_calls)
  twite_set_warnings(${tool})
  set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endforeach()
