/* Groups functions that run together, so that start-up touches fewer pages of code. The patterns
   match mangled names, and a section goes to the first pattern that matches it. */
SECTIONS {
  /* A process runs the micro-kernels of only one instruction set. */
  .text.simd : { *(.text.*N_AVX3*) *(.text.*N_SSE2*) *(.text.*N_AVX2*) }
  /* Every model runs most of this code, but few of the reference kernels, which stay in .text. */
  .text.common : {
    *(.text._ZN5twite*Register*) *(.text._ZN5twite8Registry4Make*) *(.text._ZN*5twite3cpu*)
    *(.text._ZN5twite*5CheckERNS_4NodeE*)
    *libtwite_interpreter.a:*(.text .text._*)
    *libtwite_passes.a:*(.text .text._*)
    *libtwite_runtime.a:*(.text .text._*)
    *(.text._ZN4absl* .text._ZNK4absl* .text._ZNS* .text._ZNKS* .text._ZN3hwy*)
  }
} INSERT AFTER .text;
