# The random graph generators that the kernel tests, the pass tests and the fuzz targets use.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(twite_random_graphs STATIC ${sources})
target_link_libraries(twite_random_graphs PUBLIC twite_test)
target_compile_options(twite_random_graphs PRIVATE -O0)
target_precompile_headers(twite_random_graphs REUSE_FROM twite_test)
twite_set_warnings(twite_random_graphs)
