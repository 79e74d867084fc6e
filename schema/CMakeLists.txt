set(generated_dir "${PROJECT_BINARY_DIR}/generated")
set(schemas builtin_operator.fbs model.fbs options.fbs tensor_type.fbs)
list(TRANSFORM schemas REPLACE "(.*)\\.fbs" "${generated_dir}/twite/schema/\\1_generated.h"
  OUTPUT_VARIABLE headers)

# ccache keys a new precompiled header on the old one, if that exists, and may return a stale one.
set(precompiled interpreter/CMakeFiles/twite_interpreter kernels/CMakeFiles/twite_kernels
  delegates/CMakeFiles/twite_delegates tests/harness/CMakeFiles/twite_test)
list(TRANSFORM precompiled REPLACE ".+" "${PROJECT_BINARY_DIR}/\\0.dir/cmake_pch.hxx.gch")

add_custom_command(
  OUTPUT ${headers}
  COMMAND ${CMAKE_COMMAND} -E rm -f ${precompiled}
  COMMAND ${TWITE_FLATC} --cpp --no-warnings
    -o "${generated_dir}/twite/schema" ${schemas}
  DEPENDS ${schemas} ${TWITE_FLATC}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMENT "Generating the schema's code")
add_custom_target(twite_schema_headers DEPENDS ${headers})

include(FieldLayout.cmake)
twite_generate_field_layout("${generated_dir}/twite_field_layout.h" ${schemas})

add_library(twite_schema INTERFACE)
add_dependencies(twite_schema twite_schema_headers)
target_include_directories(twite_schema SYSTEM INTERFACE "${generated_dir}")
target_link_libraries(twite_schema INTERFACE twite_flatbuffers)
