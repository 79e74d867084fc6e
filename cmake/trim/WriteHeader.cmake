# Writes OUTPUT_DIRECTORY/twite_trimmed.h for the .tflite files in MODELS, which FLATC reads.
cmake_minimum_required(VERSION 3.25)

set(builtins false)
set(customs false)
set(types 0U)
foreach(model IN LISTS MODELS)
  execute_process(
    COMMAND "${FLATC}" --json --strict-json --defaults-json -o "${OUTPUT_DIRECTORY}"
      "${CMAKE_CURRENT_LIST_DIR}/needs.fbs" -- "${model}"
    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "TWITE_MODELS names ${model}, which is not a .tflite file")
  endif()
  cmake_path(GET model STEM LAST_ONLY name)
  file(READ "${OUTPUT_DIRECTORY}/${name}.json" json)

  string(REGEX MATCHALL "\"type\": [0-9]+" found "${json}")
  list(TRANSFORM found REPLACE ".* " "1U << ")
  list(APPEND types ${found})

  string(JSON codes ERROR_VARIABLE absent GET "${json}" operator_codes)
  string(JSON count ERROR_VARIABLE absent LENGTH "${codes}")
  while(count GREATER 0)
    math(EXPR count "${count} - 1")
    # Old files fill in only the deprecated code, so the larger one counts.
    string(JSON code GET "${codes}" ${count} builtin_code)
    string(JSON old_code GET "${codes}" ${count} deprecated_builtin_code)
    if(old_code GREATER code)
      set(code ${old_code})
    endif()
    list(APPEND builtins "code == ${code}")
    # A name with other characters is not one of Twite's, and must not become code.
    string(JSON custom ERROR_VARIABLE absent GET "${codes}" ${count} custom_code)
    if(NOT absent AND custom MATCHES "^[A-Za-z0-9_.:-]+$")
      list(APPEND customs "name == \"${custom}\"")
    endif()
  endwhile()
endforeach()

foreach(terms IN ITEMS builtins customs types)
  list(REMOVE_DUPLICATES ${terms})
  list(SORT ${terms})
endforeach()
list(JOIN builtins " || " builtins)
list(JOIN customs " || " customs)
list(JOIN types " | " types)
file(CONFIGURE OUTPUT "${OUTPUT_DIRECTORY}/twite_trimmed.h" @ONLY CONTENT [[
namespace twite {

inline constexpr bool kIsSelectiveBuild = true;
inline constexpr uint32_t kModelTypeBits = @types@;

__attribute__((always_inline)) constexpr bool IsOperatorEnabled(int32_t code) { return @builtins@; }
__attribute__((always_inline)) constexpr bool IsOperatorEnabled(std::string_view name) {
  static_cast<void>(name);
  return @customs@;
}

}  // namespace twite
]])
