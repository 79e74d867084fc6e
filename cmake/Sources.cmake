# Decides where the source of each dependency comes from:
#   1. the folder in TWITE_<NAME>_SOURCE_DIR, where the user set it;
#   2. on Debian, the pinned Debian 13 source package;
#   3. elsewhere, the pinned commit of the same version in its upstream repository.
include_guard()

if(DEFINED ENV{TWITE_SOURCES_DIR})
  set(default_sources_dir "$ENV{TWITE_SOURCES_DIR}")
elseif(PROJECT_IS_TOP_LEVEL)
  set(default_sources_dir "${PROJECT_SOURCE_DIR}/build/sources")
else()
  set(default_sources_dir "${PROJECT_BINARY_DIR}/sources")
endif()
set(TWITE_SOURCES_DIR "${default_sources_dir}" CACHE PATH "Where fetched sources are kept")

# `name` is also the Debian source package, and `sha256` is the checksum of its upstream archive.
# `revision` only names the source directory; `commit` is its full hash in the GitHub `repository`.
macro(twite_pin name repository revision commit sha256)
  set(twite_${name}_repository ${repository})
  set(twite_${name}_revision ${revision})
  set(twite_${name}_commit ${commit})
  set(twite_${name}_sha256 ${sha256})
endmacro()

twite_pin(abseil abseil/abseil-cpp 20240722.0 4447c7562e3bc702ade25105912dce503f0c4010
  df6d1f5ef540725f3851201176a60486aab332410788465c9877910bb471c34a)
twite_pin(benchmark google/benchmark v1.9.1 c58e6d0710581e3a08d65c349664128a8d9a2461
  32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981)
twite_pin(cli11 CLIUtils/CLI11 v2.4.1 f4d0731cebb123ff0ace712c099dffbcd2c58e5a
  0b8fbf2398875f15f30a675c7f412123a2aaa38df2863e991de72004fd5f1292)
twite_pin(cpuinfo pytorch/cpuinfo 39ea79a 39ea79a3c132f4e678695c579ea9353d2bd29968
  2a10028948f7f0663c56cc34405484391ee3d7ccdf09fe51d73897937b99d9d4)
twite_pin(flatbuffers google/flatbuffers v23.5.26 0100f6a5779831fa7a651e4b67ef389a8752bd9b
  0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b)
twite_pin(fxdiv Maratyszcza/FXdiv b408327 b408327ac2a15ec3e43352421954f5b1967701d1
  7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b)
twite_pin(googletest google/googletest v1.16.0 6910c9d9165801d8827d628cb72eb7ea9dd538c5
  2f54382b5d13d6cd0be2afc524f1e510d37f8ba78c2d439c5bea64ef37e30d01)
twite_pin(highway google/highway 1.2.0 457c891775a7397bdb0376bb1031e6e027af1c48
  7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343)
twite_pin(libjpeg-turbo libjpeg-turbo/libjpeg-turbo 2.1.5 3b19db4e6e7493a748369974819b4c5fa84c7614
  254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c)
twite_pin(libsamplerate libsndfile/libsamplerate 0.2.2 c96f5e3de9c4488f4e6c97f59f5245f22fda22f7
  16e881487f184250deb4fcb60432d7556ab12cb58caea71ef23960aec6c0405a)
twite_pin(libstb nothings/stb 5c20573 5c205738c191bcb0abc65c4febfa9bd25ff35234
  a3a5820445a7dd063516bb542a5cd54ced8efc9c5a30bfbaae1bab6dec2c1a74)
twite_pin(miniaudio mackron/miniaudio 0.11.22 350784a9467a79d0fa65802132668e5afbcf3777
  c16866ce5071744f60874f9b0e0c2dbee2dfea96ac2c43a06a02cd1df23a019c)
twite_pin(nlohmann-json3 nlohmann/json v3.11.3 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03
  0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
twite_pin(pthreadpool Maratyszcza/pthreadpool 560c60d 560c60d342a76076f0557a3946924c6478470044
  4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708)
twite_pin(xnnpack google/XNNPACK 4ea82e5 4ea82e595b36106653175dcb04b2aa532660d0d8
  90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99)
twite_pin(zlib madler/zlib v1.3.1 51b7f2abdade71cd9bb0e7a373ef2610ec6f9daf
  60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb)

# Writes the tree of `commit` in the repository at `url` to the tar file `archive`. Git recomputes
# the hash of every object that it receives, so a full commit hash verifies the whole tree.
function(_twite_archive_commit url commit archive)
  string(LENGTH "${commit}" length)
  if(NOT length EQUAL 40 OR NOT commit MATCHES "^[0-9a-f]+$")
    message(FATAL_ERROR "'${commit}' is not a full commit hash of ${url}")
  endif()
  find_package(Git REQUIRED QUIET)
  set(git "${GIT_EXECUTABLE}" "--git-dir=${archive}.git" -c core.autocrlf=false)
  file(MAKE_DIRECTORY "${archive}.git")
  execute_process(COMMAND ${git} init --quiet --bare COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${git} fetch --quiet --depth=1 "${url}" ${commit} RESULT_VARIABLE result)
  if(NOT result EQUAL 0)
    message(FATAL_ERROR "Cannot fetch commit ${commit} from ${url}")
  endif()
  execute_process(COMMAND ${git} archive --format=tar --prefix=source/ -o "${archive}" ${commit}
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Puts a verified NAME.tar in `directory` for each of the remaining arguments.
function(_twite_download directory)
  cmake_host_system_information(RESULT distribution QUERY DISTRIB_ID)
  if(NOT distribution STREQUAL "debian")
    foreach(name IN LISTS ARGN)
      _twite_archive_commit("https://github.com/${twite_${name}_repository}.git"
        ${twite_${name}_commit} "${directory}/${name}.tar")
    endforeach()
    return()
  endif()
  execute_process(
    COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fetch-debian-source" "${directory}" ${ARGN}
    COMMAND_ERROR_IS_FATAL ANY)
  foreach(name IN LISTS ARGN)
    file(SHA256 "${directory}/${name}.tar" sha256)
    if(NOT sha256 STREQUAL twite_${name}_sha256)
      message(FATAL_ERROR "Debian's ${name} is not the pinned ${twite_${name}_revision}")
    endif()
  endforeach()
endfunction()

# Unpacks `archive` as `destination`, without the top folder that most archives have.
function(_twite_unpack archive destination)
  set(root "${archive}.unpacked")
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${root}")
  file(GLOB entries "${root}/*")
  list(LENGTH entries count)
  if(count EQUAL 1)
    set(root "${entries}")
  endif()
  file(RENAME "${root}" "${destination}")
endfunction()

# Sets TWITE_<NAME>_SOURCE_DIR for each named dependency, and fetches those that are missing.
function(twite_find_sources)
  file(LOCK "${TWITE_SOURCES_DIR}" DIRECTORY GUARD FUNCTION)
  set(missing)
  foreach(name IN LISTS ARGN)
    string(TOUPPER "TWITE_${name}_SOURCE_DIR" variable)
    if(NOT ${variable})
      set(${name}_directory "${TWITE_SOURCES_DIR}/${name}-${twite_${name}_revision}")
      set(${variable} "${${name}_directory}" PARENT_SCOPE)
      if(NOT EXISTS "${${name}_directory}")
        list(APPEND missing ${name})
      endif()
    endif()
  endforeach()
  if(NOT missing)
    return()
  endif()

  message(STATUS "Fetching ${missing}")
  set(downloads "${TWITE_SOURCES_DIR}/downloads")
  file(REMOVE_RECURSE "${downloads}")
  _twite_download("${downloads}" ${missing})
  foreach(name IN LISTS missing)
    _twite_unpack("${downloads}/${name}.tar" "${${name}_directory}")
  endforeach()
  file(REMOVE_RECURSE "${downloads}")
endfunction()
