# Builds a flatc that has only the C++ and JSON generators. This is a project of its own, so that a
# cross build can compile it for the host.
cmake_minimum_required(VERSION 3.25)
project(twite_flatc LANGUAGES CXX)

set(sources annotated_binary_text_gen.cpp binary_annotator.cpp code_generators.cpp flatc.cpp
  idl_gen_cpp.cpp idl_gen_text.cpp idl_parser.cpp reflection.cpp util.cpp)
list(TRANSFORM sources PREPEND "${TWITE_FLATBUFFERS_SOURCE_DIR}/src/")
add_executable(flatc main.cc ${sources})
target_include_directories(flatc SYSTEM PRIVATE "${TWITE_FLATBUFFERS_SOURCE_DIR}/include"
  "${TWITE_FLATBUFFERS_SOURCE_DIR}/src")
# flatc runs for milliseconds, so optimizing it costs more time than it saves.
target_compile_options(flatc PRIVATE -O0)
set_target_properties(flatc PROPERTIES CXX_STANDARD 14 EXPORT_COMPILE_COMMANDS OFF
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
