# Defines the compile options and precompiled headers of Twite's own targets.
include_guard()

function(twite_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
    -Wno-psabi $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
    $<$<BOOL:${TWITE_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Parsing other projects' headers takes most of the time of a typical file, so it is done once.
# The remaining arguments are further headers.
function(twite_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <cmath> <complex> <deque> <functional> <map> <memory> <mutex> <numeric> <optional>
    <vector> <absl/container/inlined_vector.h> <absl/functional/function_ref.h>
    <absl/status/statusor.h> <absl/strings/str_cat.h> <absl/strings/str_join.h> ${ARGN})
endfunction()

# Adds a static library of every .cc file in the current directory and its subdirectories.
function(twite_add_layer target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}"
    "${PROJECT_SOURCE_DIR}/include")
  # Contraction stays off so that scalar results do not depend on the instruction set.
  target_compile_options(${target} PRIVATE -pthread -fno-exceptions -fno-math-errno -ffp-contract=off
    -fno-rtti)
  twite_set_warnings(${target})
  target_link_libraries(${target} PUBLIC twite_schema)
  # In a selective build, the layers without kernels are compiled for size. The others need
  # inlining, both for speed and to eliminate disabled code, and so their own precompiled headers.
  set(header_owner twite_interpreter)
  if(TWITE_MODELS AND target MATCHES "^twite_(kernels|delegates)$")
    set(header_owner ${target})
  elseif(TWITE_MODELS)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
  if(target STREQUAL header_owner)
    twite_precompile(${target} <twite/schema/model_generated.h>)
  else()
    target_precompile_headers(${target} REUSE_FROM ${header_owner})
  endif()
endfunction()
