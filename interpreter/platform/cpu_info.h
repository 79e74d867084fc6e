#ifndef TWITE_INTERPRETER_PLATFORM_CPU_INFO_H_
#define TWITE_INTERPRETER_PLATFORM_CPU_INFO_H_

#include <cstdint>
#include <initializer_list>

namespace twite {

enum class InstructionSet : uint8_t {
  kBaseline,    // What the library is compiled for, such as SSE2 or NEON. Every processor has it.
  kAvx2,        // With FMA.
  kAvxVnni,     // The 256-bit int8 dot product of processors without AVX-512.
  kAvx512,      // AVX-512F.
  kAvx512Vnni,  // AVX-512 with VNNI and VBMI2: Ice Lake, Zen 4 and later.
  kNeonDot,     // The int8 dot product of Armv8.2 (SDOT).
  kNeonI8mm,    // The int8 matrix product of Armv8.6 (SMMLA).
};

class InstructionSets {
 public:
  constexpr InstructionSets() = default;
  constexpr InstructionSets(std::initializer_list<InstructionSet> members) {
    for (const InstructionSet member : members) Set(member, true);
  }

  constexpr bool contains(InstructionSet member) const { return Intersects({member}); }
  constexpr bool Intersects(InstructionSets other) const { return (bits_ & other.bits_) != 0; }
  constexpr void Set(InstructionSet member, bool is_present) {
    const uint32_t bit = uint32_t{1} << static_cast<int>(member);
    bits_ = is_present ? bits_ | bit : bits_ & ~bit;
  }

 private:
  uint32_t bits_ = 0;
};

// The properties of a processor that select kernels and tile sizes. It is a plain value: a test
// gives a backend one with fewer instruction sets than the host has.
struct CpuInfo {
  // Describes the host.
  static CpuInfo Detect();

  InstructionSets instruction_sets = {InstructionSet::kBaseline};
  // The data caches of one core. The defaults apply on x86-64, and where the system reports none.
  int64_t l1_cache_bytes = 32 << 10;
  int64_t l2_cache_bytes = 512 << 10;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_PLATFORM_CPU_INFO_H_
