# Builds the dependencies from source, as static libraries.
include_guard()
include(AbseilUnity)
include(Sources)
include(XnnpackSubset)

set(twite_runtime_dependencies abseil cpuinfo flatbuffers fxdiv highway pthreadpool xnnpack)
set(twite_command_dependencies cli11 libjpeg-turbo libsamplerate libstb miniaudio nlohmann-json3
  zlib)
set(needed ${twite_runtime_dependencies})
if(TWITE_BUILD_TOOLS)
  list(APPEND needed ${twite_command_dependencies})
endif()
if(TWITE_BUILD_HARNESS)
  list(APPEND needed googletest)
endif()
if(TWITE_BUILD_BENCHMARKS)
  list(APPEND needed benchmark)
endif()
twite_find_sources(${needed})

# Adds a dependency's own CMake project. The remaining arguments are its settings, as NAME=VALUE.
function(twite_add_dependency name)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # option() yields to these variables,
  set(CMAKE_POLICY_DEFAULT_CMP0126 NEW)  # and so does set(CACHE).
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(CMAKE_WARN_DEPRECATED OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTING OFF)
  foreach(setting IN LISTS ARGN)
    string(REGEX MATCH "^([^=]+)=(.*)$" _ "${setting}")
    set(${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
  endforeach()
  string(TOUPPER "TWITE_${name}_SOURCE_DIR" source_dir)
  add_subdirectory("${${source_dir}}" "${PROJECT_BINARY_DIR}/dependencies/${name}"
    EXCLUDE_FROM_ALL SYSTEM)
endfunction()

function(twite_add_header_library name include_dir)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE "${include_dir}")
endfunction()

# Compiles only the listed C files of a dependency, which is faster than configuring its project.
function(twite_add_c_library name source_dir)
  list(TRANSFORM ARGN PREPEND "${source_dir}/" OUTPUT_VARIABLE sources)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${name} SYSTEM PUBLIC "${source_dir}")
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# The decoder of libjpeg-turbo, without its assembly.
function(twite_add_jpeg_decoder)
  set(source_dir "${TWITE_LIBJPEG-TURBO_SOURCE_DIR}")
  set(binary_dir "${PROJECT_BINARY_DIR}/dependencies/libjpeg-turbo")
  # The variables of its header templates.
  set(BITS_IN_JSAMPLE 8)
  set(INLINE inline)
  set(JPEG_LIB_VERSION 62)
  set(MEM_SRCDST_SUPPORTED ON)
  set(SIZE_T ${CMAKE_SIZEOF_VOID_P})
  set(VERSION ${twite_libjpeg-turbo_revision})
  set(WITH_SIMD OFF)
  foreach(header IN ITEMS jconfig.h jconfigint.h jversion.h)
    configure_file("${source_dir}/${header}.in" "${binary_dir}/${header}")
  endforeach()
  twite_add_c_library(twite_jpeg "${source_dir}" jcomapi.c jdapimin.c jdapistd.c jdatasrc.c
    jdcoefct.c jdcolor.c jddctmgr.c jdhuff.c jdinput.c jdmainct.c jdmarker.c jdmaster.c jdmerge.c
    jdphuff.c jdpostct.c jdsample.c jerror.c jidctflt.c jidctfst.c jidctint.c jidctred.c jmemmgr.c
    jmemnobs.c jquant1.c jquant2.c jsimd_none.c jutils.c)
  target_include_directories(twite_jpeg SYSTEM PUBLIC "${binary_dir}")
  # The error handler in tools/twite/formats/image_decoders.cc throws through these functions.
  target_compile_options(twite_jpeg PRIVATE -Og -fexceptions)
endfunction()

if(NOT TARGET absl::status)
  twite_add_dependency(abseil ABSL_PROPAGATE_CXX_STD=ON ABSL_USE_SYSTEM_INCLUDES=ON)
  twite_merge_abseil(absl::hash absl::statusor)
endif()

# The runtime needs only the headers of FlatBuffers; flatc generates the schema's code.
twite_add_header_library(twite_flatbuffers "${TWITE_FLATBUFFERS_SOURCE_DIR}/include")
# Its namespaces carry no version, so the linker would mix its inline functions with an app's own.
set(twite_flatbuffers_namespaces flatbuffers=twite_flatbuffers flexbuffers=twite_flexbuffers)
target_compile_definitions(twite_flatbuffers INTERFACE ${twite_flatbuffers_namespaces})
# A project that includes Twite may have its own FlatBuffers, whose targets would clash.
if(NOT TWITE_FLATC AND (CMAKE_CROSSCOMPILING OR NOT PROJECT_IS_TOP_LEVEL))
  include(ExternalProject)
  set(TWITE_FLATC "${PROJECT_BINARY_DIR}/dependencies/flatbuffers/flatc")
  ExternalProject_Add(twite_host_flatc SOURCE_DIR "${CMAKE_CURRENT_LIST_DIR}/flatc"
    BINARY_DIR "${PROJECT_BINARY_DIR}/dependencies/flatbuffers" BUILD_BYPRODUCTS "${TWITE_FLATC}"
    CMAKE_ARGS "-DTWITE_FLATBUFFERS_SOURCE_DIR=${TWITE_FLATBUFFERS_SOURCE_DIR}"
      "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
    INSTALL_COMMAND "")
elseif(NOT TWITE_FLATC)
  add_subdirectory(cmake/flatc dependencies/flatbuffers EXCLUDE_FROM_ALL)
  set(TWITE_FLATC flatc)
endif()
if(TWITE_BUILD_HARNESS)
  # The harness reads options as text. These objects become part of its library.
  add_library(twite_flatbuffers_parser OBJECT EXCLUDE_FROM_ALL
    "${TWITE_FLATBUFFERS_SOURCE_DIR}/src/idl_parser.cpp"
    "${TWITE_FLATBUFFERS_SOURCE_DIR}/src/util.cpp")
  target_compile_options(twite_flatbuffers_parser PRIVATE -O0)
  target_link_libraries(twite_flatbuffers_parser PRIVATE twite_flatbuffers)
  set_target_properties(twite_flatbuffers_parser PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

twite_add_dependency(highway HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_INSTALL=OFF
  HWY_ENABLE_TESTS=OFF)
# Twite does not use Highway's timers.
get_property(sources TARGET hwy PROPERTY SOURCES)
list(FILTER sources EXCLUDE REGEX "/(nanobenchmark|timer)\\.cc$")
set_property(TARGET hwy PROPERTY SOURCES ${sources})

twite_add_dependency(cpuinfo CPUINFO_BUILD_TOOLS=OFF CPUINFO_BUILD_UNIT_TESTS=OFF
  CPUINFO_BUILD_MOCK_TESTS=OFF CPUINFO_BUILD_BENCHMARKS=OFF CPUINFO_LOG_LEVEL=none)
twite_add_dependency(fxdiv FXDIV_BUILD_TESTS=OFF FXDIV_BUILD_BENCHMARKS=OFF)
# interpreter/platform/pthreadpool_adapter.cc implements this interface on Twite's own threads.
twite_add_header_library(pthreadpool "${TWITE_PTHREADPOOL_SOURCE_DIR}/include")
twite_add_dependency(xnnpack
  "CPUINFO_SOURCE_DIR=${TWITE_CPUINFO_SOURCE_DIR}"
  "FXDIV_SOURCE_DIR=${TWITE_FXDIV_SOURCE_DIR}"
  "PTHREADPOOL_SOURCE_DIR=${TWITE_PTHREADPOOL_SOURCE_DIR}"
  XNNPACK_LIBRARY_TYPE=static XNNPACK_BUILD_TESTS=OFF XNNPACK_BUILD_BENCHMARKS=OFF
  XNNPACK_BUILD_ALL_MICROKERNELS=ON XNNPACK_ENABLE_KLEIDIAI=OFF XNNPACK_ENABLE_SPARSE=OFF
  # The linker cannot discard an exported function, nor its references to omitted micro-kernels.
  CMAKE_C_VISIBILITY_PRESET=hidden CMAKE_CXX_VISIBILITY_PRESET=hidden)
twite_reduce_xnnpack()

if(TWITE_BUILD_TOOLS)
  twite_add_dependency(cli11 CLI11_PRECOMPILED=ON)
  target_compile_options(CLI11 PRIVATE -Og)
  twite_add_header_library(twite_stb "${TWITE_LIBSTB_SOURCE_DIR}")
  twite_add_header_library(twite_json "${TWITE_NLOHMANN-JSON3_SOURCE_DIR}/single_include")

  twite_add_jpeg_decoder()

  twite_add_c_library(twite_samplerate "${TWITE_LIBSAMPLERATE_SOURCE_DIR}"
    src/samplerate.c src/src_linear.c src/src_sinc.c src/src_zoh.c)
  target_include_directories(twite_samplerate SYSTEM PUBLIC
    "${TWITE_LIBSAMPLERATE_SOURCE_DIR}/include")
  target_compile_definitions(twite_samplerate PRIVATE ENABLE_SINC_MEDIUM_CONVERTER HAVE_STDBOOL_H
    PACKAGE="libsamplerate" VERSION="${twite_libsamplerate_revision}")
  target_compile_options(twite_samplerate PRIVATE -O1)

  # miniaudio and zlib are cut down to reading WAV files and zip archives.
  twite_add_c_library(twite_miniaudio "${TWITE_MINIAUDIO_SOURCE_DIR}" miniaudio.c)
  target_compile_definitions(twite_miniaudio PUBLIC MA_NO_DEVICE_IO MA_NO_ENCODING MA_NO_ENGINE
    MA_NO_FLAC MA_NO_GENERATION MA_NO_MP3 MA_NO_NODE_GRAPH MA_NO_RESOURCE_MANAGER MA_NO_THREADING)
  target_compile_options(twite_miniaudio PRIVATE -O0)
  twite_add_c_library(twite_unzip "${TWITE_ZLIB_SOURCE_DIR}" adler32.c crc32.c inffast.c inflate.c
    inftrees.c zutil.c contrib/minizip/ioapi.c contrib/minizip/unzip.c)
  target_include_directories(twite_unzip SYSTEM PUBLIC "${TWITE_ZLIB_SOURCE_DIR}/contrib/minizip")
endif()
if(TWITE_BUILD_HARNESS AND NOT TARGET GTest::gmock)
  twite_add_dependency(googletest INSTALL_GTEST=OFF)
endif()
if(TWITE_BUILD_BENCHMARKS)
  twite_add_dependency(benchmark BENCHMARK_ENABLE_TESTING=OFF BENCHMARK_ENABLE_INSTALL=OFF
    BENCHMARK_ENABLE_WERROR=OFF)
endif()
