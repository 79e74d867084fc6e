# Compiles only the parts of XNNPACK that the delegate links, with the micro-kernels as unity builds.
include_guard()

# The directories of XNNPACK's src/, named TYPE-OPERATION, whose micro-kernels the delegate links.
# A missing family causes an undefined reference to xnn_TYPE_OPERATION_..., which names it.
set(twite_xnnpack_used_families
  "(f32|qd8-f32-qc8w|qs8-qc8w|qu8)-(dwconv|gemm|igemm)" "f32-vmulcaddc"  # Convolutions.
  "(qs8|qs8-qu8|x32)-packw"                                             # Weight packing.
  "f32-p?avgpool" "[su]8-maxpool" "(f32|s8|u8)-ibilinear"               # Pooling and resizing.
  ".*-rd?sum" "f32-(f16|qs8|qu8)-vcvt" "s32-f32-vcvt"                   # Reductions.
  "f32-(raddstoreexpminusmax|rminmax|vbinary)"                          # Softmax.
  "x.*-transpose[cv]" "xx-copy"                                         # Transposition.
  "tables")

# Sets the sources of XNNPACK's `target` to the remaining arguments, with the C files merged into one
# per instruction set so that the intrinsics header is parsed once. CMake's UNITY_BUILD cannot do
# this, because it skips files that have their own COMPILE_FLAGS.
function(_twite_set_microkernel_sources target)
  get_target_property(source_dir ${target} SOURCE_DIR)
  get_target_property(binary_dir ${target} BINARY_DIR)
  get_directory_property(isa_lists DIRECTORY "${source_dir}" VARIABLES)
  list(FILTER isa_lists INCLUDE REGEX "^PROD_.+_MICROKERNEL_SRCS$")
  set(remaining ${ARGN})
  set(unity_sources)
  foreach(isa_list IN LISTS isa_lists)
    get_directory_property(isa_sources DIRECTORY "${source_dir}" DEFINITION ${isa_list})
    list(FILTER isa_sources INCLUDE REGEX "\\.c$")
    set(content "")
    foreach(source IN LISTS isa_sources)
      if(source IN_LIST remaining)
        string(APPEND content "#include \"${source}\"\n")
        get_source_file_property(flags "${source_dir}/${source}" DIRECTORY "${source_dir}"
          COMPILE_FLAGS)
      endif()
    endforeach()
    if(NOT content)
      continue()
    endif()
    list(REMOVE_ITEM remaining ${isa_sources})
    string(REGEX REPLACE "^PROD_(.+)_MICROKERNEL_SRCS$" "\\1" isa ${isa_list})
    string(TOLOWER "${target}-${isa}.c" name)
    set(unity_source "${binary_dir}/unity/${name}")
    file(CONFIGURE OUTPUT "${unity_source}" CONTENT "${content}")
    set_source_files_properties("${unity_source}" DIRECTORY "${source_dir}"
      PROPERTIES COMPILE_FLAGS "${flags}")
    list(APPEND unity_sources "${unity_source}")
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES ${unity_sources} ${remaining})
  target_include_directories(${target} PRIVATE "${source_dir}")
endfunction()

# Removes the subgraph API from XNNPACK and splits its micro-kernels between two of its targets:
# microkernels-prod gets the used families, and microkernels-all gets the other production ones.
#
# XNNPACK's config files refer to every family, but only from functions that Twite never calls. A
# link that discards unreferenced sections, as all of this project's do, therefore needs only
# microkernels-prod. Another project may link differently, so it also gets microkernels-all.
function(twite_reduce_xnnpack)
  list(JOIN twite_xnnpack_used_families "|" families)
  get_target_property(used microkernels-prod SOURCES)
  set(unused ${used})
  list(FILTER used INCLUDE REGEX "^src/(${families})/")
  list(FILTER unused EXCLUDE REGEX "^src/(${families})/")
  _twite_set_microkernel_sources(microkernels-prod ${used})
  _twite_set_microkernel_sources(microkernels-all ${unused})

  foreach(property IN ITEMS LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    get_target_property(libraries XNNPACK ${property})
    list(REMOVE_ITEM libraries subgraph "$<LINK_ONLY:subgraph>")
    set_property(TARGET XNNPACK PROPERTY ${property} ${libraries})
  endforeach()
  if(NOT PROJECT_IS_TOP_LEVEL)
    target_link_libraries(XNNPACK PRIVATE microkernels-all)
  endif()
endfunction()
