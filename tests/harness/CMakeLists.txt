# Embed the schema's source as one string literal, with each file after the files that it includes.
set(schema_source "")
foreach(name IN ITEMS builtin_operator tensor_type options model)
  set(path "${PROJECT_SOURCE_DIR}/schema/${name}.fbs")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(REGEX REPLACE "\ninclude [^\n]*" "" text "${text}")
  string(APPEND schema_source "${text}")
endforeach()
file(CONFIGURE OUTPUT schema_source.inc CONTENT "R\"schema(@schema_source@)schema\"\n" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
add_library(twite_test STATIC ${sources} $<TARGET_OBJECTS:twite_flatbuffers_parser>)
target_include_directories(twite_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(twite_test PUBLIC twite_runtime GTest::gmock)
# Tests spend their time in the runtime, so optimizing the harness costs more than it saves.
target_compile_options(twite_test PRIVATE -O0)
# These two files are optimized, because they iterate over every element of every tensor.
set_source_files_properties(test_tensor.cc tolerance.cc PROPERTIES COMPILE_OPTIONS -O2
  SKIP_PRECOMPILE_HEADERS ON)
twite_set_warnings(twite_test)
twite_precompile(twite_test <gmock/gmock.h> <gtest/gtest.h> <twite/schema/model_generated.h>)
