if(NOT ANDROID)
  find_package(Java REQUIRED COMPONENTS Development)
  file(REAL_PATH "${Java_JAVAC_EXECUTABLE}" javac)
  cmake_path(SET JAVA_HOME NORMALIZE "${javac}/../..")
  find_package(JNI REQUIRED COMPONENTS JVM)  # Without a component, it also requires AWT.
endif()

add_library(twite_jni SHARED jni.cc)
target_link_libraries(twite_jni PRIVATE twite_runtime $<TARGET_NAME_IF_EXISTS:JNI::JNI>)
twite_set_warnings(twite_jni)
twite_export_only(twite_jni Java_dev_twite_*)
set_target_properties(twite_jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
if(ANDROID)
  return()  # Gradle compiles the classes.
endif()

include(UseJava)
set(CMAKE_JAVA_COMPILE_FLAGS --release 8 -encoding UTF-8 -Xlint:all,-options)
if(TWITE_WARNINGS_AS_ERRORS)
  list(APPEND CMAKE_JAVA_COMPILE_FLAGS -Werror)
endif()
file(GLOB sources CONFIGURE_DEPENDS src/dev/twite/*.java)
add_jar(twite_java SOURCES ${sources} OUTPUT_NAME twite OUTPUT_DIR "${PROJECT_BINARY_DIR}/lib")
add_dependencies(twite_java twite_jni)
