twite_add_layer(twite_kernels)
target_link_libraries(twite_kernels PUBLIC twite_interpreter hwy PRIVATE absl::hash)

# On x86, GCC interleaves independent chains of steps only if it is asked to.
set_source_files_properties(microkernels/elementwise/elementwise.cc
  microkernels/elementwise/float_math.cc PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
# On Arm, GCC's first scheduling pass hoists loads until the accumulators spill.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set_source_files_properties(microkernels/gemm/gemm_config.cc microkernels/dwconv/depthwise_f32.cc
    PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>")
endif()
