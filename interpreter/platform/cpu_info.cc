#include "interpreter/platform/cpu_info.h"

#ifdef __x86_64__
#include <cpuid.h>

#include "hwy/targets.h"
#else
#include <cpuinfo.h>
#endif

namespace twite {

#ifdef __x86_64__

// This does not use cpuinfo, whose initialization reads several system files and would be a large
// part of a small model's start-up time. The cache sizes keep their defaults.
CpuInfo CpuInfo::Detect() {
  CpuInfo info;
  // Highway knows the full list of extensions that the code for each of its targets may use.
  const int64_t targets = hwy::SupportedTargets();
  info.instruction_sets.Set(InstructionSet::kAvx2, (targets & HWY_AVX2) != 0);
  info.instruction_sets.Set(InstructionSet::kAvx512, (targets & HWY_AVX3) != 0);
  info.instruction_sets.Set(InstructionSet::kAvx512Vnni, (targets & HWY_AVX3_DL) != 0);
  // Highway has no target for AVX-VNNI, which is of use only where AVX-512 VNNI is absent.
  if ((targets & HWY_AVX2) != 0 && (targets & HWY_AVX3_DL) == 0) {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    __cpuid_count(7, 1, eax, ebx, ecx, edx);
    info.instruction_sets.Set(InstructionSet::kAvxVnni, (eax & bit_AVXVNNI) != 0);
  }
  return info;
}

#else

CpuInfo CpuInfo::Detect() {
  CpuInfo info;
  if (!cpuinfo_initialize()) return info;
  info.instruction_sets.Set(InstructionSet::kNeonDot, cpuinfo_has_arm_neon_dot());
  info.instruction_sets.Set(InstructionSet::kNeonI8mm, cpuinfo_has_arm_i8mm());
  // cpuinfo lists the fastest cores first.
  const cpuinfo_processor& processor = *cpuinfo_get_processor(0);
  if (processor.cache.l1d != nullptr) info.l1_cache_bytes = processor.cache.l1d->size;
  if (processor.cache.l2 != nullptr) info.l2_cache_bytes = processor.cache.l2->size;
  return info;
}

#endif

}  // namespace twite
