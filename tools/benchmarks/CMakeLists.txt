add_executable(twite_benchmarks operators_benchmark.cc)
target_link_libraries(twite_benchmarks PRIVATE twite_random_graphs benchmark::benchmark)
twite_set_warnings(twite_benchmarks)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_executable(twite_benchmark_avx2 benchmark_avx2.cc)
  target_link_libraries(twite_benchmark_avx2 PRIVATE twite_random_graphs absl::str_format)
  twite_set_warnings(twite_benchmark_avx2)
endif()
