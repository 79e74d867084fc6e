# With TWITE_MODELS, generates the header that lists the operators and types of those models.
include_guard()

set(trim_dir "${PROJECT_BINARY_DIR}/trim")
set(models)
foreach(model IN LISTS TWITE_MODELS)
  cmake_path(ABSOLUTE_PATH model BASE_DIRECTORY "${CMAKE_SOURCE_DIR}")
  if(NOT EXISTS "${model}" OR IS_DIRECTORY "${model}")
    message(FATAL_ERROR "TWITE_MODELS names ${model}, which is not a file")
  endif()
  list(APPEND models "${model}")
endforeach()

set(script "${CMAKE_CURRENT_LIST_DIR}/trim/WriteHeader.cmake")
set(flatc "${TWITE_FLATC}")
if(TARGET "${flatc}")
  set(flatc "$<TARGET_FILE:${flatc}>")
endif()
add_custom_command(
  OUTPUT "${trim_dir}/twite_trimmed.h"
  COMMAND "${CMAKE_COMMAND}" "-DFLATC=${flatc}" "-DMODELS=${models}"
    "-DOUTPUT_DIRECTORY=${trim_dir}" -P "${script}"
  DEPENDS ${models} "${script}" ${TWITE_FLATC}
  COMMENT "Listing the operators and types of TWITE_MODELS"
  VERBATIM)
add_custom_target(twite_trimmed_header DEPENDS "${trim_dir}/twite_trimmed.h")
add_dependencies(twite_schema twite_trimmed_header)
target_include_directories(twite_schema INTERFACE "${trim_dir}")
target_compile_definitions(twite_schema INTERFACE TWITE_TRIMMED)
# Nothing in Twite throws, and these tables would be a tenth of the library.
target_compile_options(twite_schema INTERFACE -fno-asynchronous-unwind-tables -fno-unwind-tables)
