# The top layer, which everything inside this project links.
twite_add_layer(twite_runtime)
set_property(SOURCE twite.cc PROPERTY COMPILE_DEFINITIONS TWITE_VERSION="${PROJECT_VERSION}")
target_link_libraries(twite_runtime PUBLIC twite_delegates twite_passes)
