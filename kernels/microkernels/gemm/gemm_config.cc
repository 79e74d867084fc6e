#include "kernels/microkernels/gemm/gemm_config.h"

#include <algorithm>

#include "kernels/microkernels/gemm/gemm_packing.h"
#include "kernels/microkernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/microkernels/gemm/gemm_config.cc"
#include "hwy/foreach_target.h"
// This header must follow foreach_target.h.
#include "kernels/microkernels/gemm/gemm-inl.h"
#include "kernels/microkernels/gemm/gemm_neon-inl.h"

HWY_BEFORE_NAMESPACE();
namespace twite::cpu::HWY_NAMESPACE {
namespace {

// Returns the row of the table for this target's micro-kernel with `Traits`.
template <GemmType kType, typename Traits>
constexpr GemmConfig MakeConfig(std::string_view name, InstructionSet instruction_set,
                                InstructionSets superseded_on) {
  constexpr bool kIsDepthwise =
      kType == GemmType::kDepthwiseF32 || kType == GemmType::kDepthwiseInt8;
  constexpr int kPackedRowCount = kIsDepthwise ? Traits::kKr : 1;
  GemmConfig config = {.name = name,
                       .type = kType,
                       .instruction_set = instruction_set,
                       .superseded_on = superseded_on,
                       .mr = kGemmRowCount,
                       .nr = kGemmVectorCount * kLanes,
                       .kr = Traits::kKr,
                       .lane_count = kLanes,
                       .input_format = Traits::kInputFormat,
                       .microkernel = RunGemmMicrokernel<Traits, kIsDepthwise>,
                       .pack_weights = PackWeightPanel<Traits::kWeightGroupBytes>};
  if constexpr (Traits::kInputFormat == InputFormat::kUint8) {
    config.pack_input = PackInput8Bit<kPackedRowCount, /*kToSigned=*/false>;
    config.quantize_input = QuantizeToUint8;
  } else if constexpr (Traits::kInputFormat == InputFormat::kInt8) {
    config.pack_input = PackInput8Bit<kPackedRowCount, /*kToSigned=*/true>;
    config.quantize_input = QuantizeToInt8;
  } else if constexpr (Traits::kInputFormat == InputFormat::kCenteredInt16) {
    config.pack_input = PackInputCenteredInt16<kPackedRowCount>;
    config.quantize_input = QuantizeToCenteredInt16;
  }
  return config;
}

using enum GemmType;
using enum InstructionSet;

// The rows for this target. The instruction set of the compiler's own target is kBaseline.
constexpr GemmConfig kConfigs[] = {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
    MakeConfig<kF32, F32Traits>("f32_gemm_6x64__avx512", kTargetInstructionSet, {}),
    MakeConfig<kInt8, Uint8DotTraits<>>("int8_gemm_6x64c4__avx512vnni", kTargetInstructionSet, {}),
    MakeConfig<kDepthwiseF32, F32Traits>("f32_dwconv_6x64__avx512", kTargetInstructionSet, {}),
    MakeConfig<kDepthwiseInt8, Uint8DotTraits<>>("int8_dwconv_6x64c4__avx512vnni",
                                                 kTargetInstructionSet, {}),
#elif HWY_TARGET == HWY_AVX2
    // XNNPACK has micro-kernels for AVX-512 without VBMI2, and for AVX-VNNI.
    MakeConfig<kF32, F32Traits>("f32_gemm_6x16__avx2", kTargetInstructionSet, {kAvx512}),
    MakeConfig<kInt8, Int16PairTraits>("int8_gemm_6x16c2__avx2", kTargetInstructionSet,
                                       {kAvx512, kAvxVnni}),
    MakeConfig<kDepthwiseF32, F32Traits>("f32_dwconv_6x16__avx2", kTargetInstructionSet, {kAvx512}),
    MakeConfig<kDepthwiseInt8, Int16PairTraits>("int8_dwconv_6x16c2__avx2", kTargetInstructionSet,
                                                {kAvx512}),
#elif HWY_ARCH_ARM_A64
    MakeConfig<kF32, NeonF32Traits>("f32_gemm_6x16__neon", kBaseline, {}),
    MakeConfig<kInt8, NeonI8mmTraits>("int8_gemm_6x16c8__neoni8mm", kNeonI8mm, {}),
    MakeConfig<kInt8, NeonDotTraits>("int8_gemm_6x16c4__neondot", kNeonDot, {}),
    MakeConfig<kInt8, Int16PairTraits>("int8_gemm_6x16c2__neon", kBaseline, {kBaseline}),
    MakeConfig<kDepthwiseF32, F32Traits>("f32_dwconv_6x16__neon", kBaseline, {}),
    MakeConfig<kDepthwiseInt8, NeonDotTraits>("int8_dwconv_6x16c4__neondot", kNeonDot, {}),
    MakeConfig<kDepthwiseInt8, Int16PairTraits>("int8_dwconv_6x16c2__neon", kBaseline, {kBaseline}),
#else
    // These portable rows serve the nodes that XNNPACK rejects.
    MakeConfig<kF32, F32Traits>("f32_gemm__portable", kTargetInstructionSet, {kBaseline}),
    MakeConfig<kInt8, Int16PairTraits>("int8_gemm_c2__portable", kTargetInstructionSet,
                                       {kBaseline}),
    MakeConfig<kDepthwiseF32, F32Traits>("f32_dwconv__portable", kTargetInstructionSet,
                                         {kBaseline}),
    MakeConfig<kDepthwiseInt8, Int16PairTraits>("int8_dwconv_c2__portable", kTargetInstructionSet,
                                                {kBaseline}),
#endif
};

const GemmConfig& FindConfig(GemmType type, const CpuInfo& cpu) {
  return *std::find_if(std::begin(kConfigs), std::end(kConfigs), [&](const GemmConfig& config) {
    return config.type == type && cpu.instruction_sets.contains(config.instruction_set);
  });
}

}  // namespace
}  // namespace twite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twite::cpu {

const GemmConfig& SelectGemmConfig(GemmType type, const CpuInfo& cpu) {
  return TWITE_SELECT_TARGET(cpu.instruction_sets, FindConfig)(type, cpu);
}

}  // namespace twite::cpu
#endif
