# Another project, which has its own Abseil and FlatBuffers. It uses an installed Twite, or includes
# the one in TWITE_CHECKOUT.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(TWITE_CHECKOUT)
  add_subdirectory("${TWITE_CHECKOUT}" twite EXCLUDE_FROM_ALL)
else()
  find_package(twite 0.2 REQUIRED COMPONENTS test)
  add_executable(harness harness.cc)
  target_link_libraries(harness PRIVATE twite::test GTest::gmock_main)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(system REQUIRED IMPORTED_TARGET absl_status absl_strings flatbuffers)
add_library(own_libraries STATIC own_libraries.cc)
target_link_libraries(own_libraries PRIVATE PkgConfig::system)

add_library(classify OBJECT classify.cc)
target_link_libraries(classify PRIVATE twite::twite)
foreach(library IN ITEMS twite static)
  add_executable(classify_${library} $<TARGET_OBJECTS:classify>)
  target_link_libraries(classify_${library} PRIVATE own_libraries twite::${library})
endforeach()
