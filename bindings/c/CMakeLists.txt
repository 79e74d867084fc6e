twite_add_layer(twite_c)
target_link_libraries(twite_c PUBLIC twite_runtime)

# Forwarding headers provide the include paths of TensorFlow Lite.
set(twite_tflite_include_dir "${PROJECT_BINARY_DIR}/tflite_include")
set(twite_tflite_include_dir "${twite_tflite_include_dir}" PARENT_SCOPE)
foreach(root IN ITEMS tensorflow/lite tflite)
  foreach(path IN ITEMS c/c_api.h c/c_api_experimental.h c/c_api_types.h c/common.h
      delegates/xnnpack/xnnpack_delegate.h)
    cmake_path(GET path FILENAME name)
    file(CONFIGURE OUTPUT "${twite_tflite_include_dir}/${root}/${path}"
      CONTENT "#include \"twite/c/${name}\"\n")
  endforeach()
endforeach()

# A project that uses add_subdirectory gets the public headers, and none of the internal ones.
add_library(twite_c_api INTERFACE)
target_include_directories(twite_c_api SYSTEM INTERFACE "${PROJECT_SOURCE_DIR}/include"
  "${twite_tflite_include_dir}")
target_link_libraries(twite_c_api INTERFACE $<LINK_ONLY:twite_c>)
add_library(twite::c ALIAS twite_c_api)

add_library(twite_cxx_api INTERFACE)
target_compile_features(twite_cxx_api INTERFACE cxx_std_20)
target_link_libraries(twite_cxx_api INTERFACE twite_c_api absl::statusor)
add_library(twite::twite ALIAS twite_cxx_api)
add_library(twite::static ALIAS twite_cxx_api)
