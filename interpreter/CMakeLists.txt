twite_add_layer(twite_interpreter)
target_link_libraries(twite_interpreter
  PUBLIC absl::function_ref absl::inlined_vector absl::span absl::status
    absl::statusor absl::strings
  PRIVATE absl::cleanup absl::hash pthreadpool)
set_source_files_properties(platform/pthreadpool_threads.cc PROPERTIES COMPILE_OPTIONS
  "-isystem${TWITE_PTHREADPOOL_SOURCE_DIR}/src;-isystem${TWITE_FXDIV_SOURCE_DIR}/include")
# Only one file uses these two. Their definitions stay out of the precompiled header, which the other
# layers reuse.
target_link_libraries(twite_interpreter INTERFACE $<LINK_ONLY:cpuinfo> $<LINK_ONLY:hwy>)
set_source_files_properties(platform/cpu_info.cc PROPERTIES COMPILE_OPTIONS
  "-isystem${TWITE_CPUINFO_SOURCE_DIR}/include;-isystem${TWITE_HIGHWAY_SOURCE_DIR}")
