#include "kernels/cpu/backend.h"

#include <type_traits>

#include "kernels/common/enabled_types.h"
#include "kernels/cpu/compute_type.h"
#include "kernels/cpu/elementwise/program.h"
#include "kernels/cpu/kernels.h"
#include "kernels/ops/fused/opcodes.h"
#include "kernels/ops/neural/convolution_checks.h"
#include "kernels/ops/signal/fft.h"

namespace twite::cpu {
namespace {

using enum schema::BuiltinOperator;

using Rank = KernelEntry::Rank;

// The micro-kernel that decides whether a convolution is offered to this backend or XNNPACK first.
GemmType GetGemmType(const Convolution& convolution) {
  const bool is_quantized = convolution.operands().weights().is_quantized();
  if (IsDepthwise(convolution.geometry())) {
    return is_quantized ? GemmType::kDepthwiseInt8 : GemmType::kDepthwiseF32;
  }
  return is_quantized ? GemmType::kInt8 : GemmType::kF32;
}

absl::Status CheckPreferred(const CpuBackend& backend, GemmType type) {
  TWITE_REJECT_UNLESS(backend.IsPreferred(type), "the micro-kernel for this processor is ",
                      backend.GetGemmConfig(type).name, ", and XNNPACK's is faster");
  return absl::OkStatus();
}

StatusOrKernel CreatePreferredConvolution(Node& node, const CpuBackend& backend) {
  const auto& convolution = node.op<Convolution>();
  const Convolution::Geometry& geometry = convolution.geometry();
  TWITE_TRY(CheckPreferred(backend, GetGemmType(convolution)));
  TWITE_REJECT_UNLESS(
      geometry.groups == 1 || IsDepthwise(geometry) || geometry.group_input_channels > 1,
      "depth_multiplier is ", geometry.group_output_channels,
      "; the depthwise micro-kernels require 1");
  return CreateConvolution(node, backend);
}

// Where XNNPACK takes a quantized layer with many rows, it takes it with one row too, because the
// GEMV kernel rounds differently.
StatusOrKernel CreatePreferredGemv(Node& node, const CpuBackend& backend) {
  if (HasPerChannelInt8Weights(node.op<Convolution>())) {
    TWITE_TRY(CheckPreferred(backend, GemmType::kInt8));
  }
  return CreateGemv(node, backend);
}

StatusOrKernel CreatePreferredBatchMatMul(Node& node, const CpuBackend& backend) {
  TWITE_TRY(CheckPreferred(backend, GemmType::kF32));
  return CreateBatchMatMul(node, backend);
}

// On Arm, XNNPACK takes the convolutions of 8-bit models, so a library for those alone needs none.
#ifdef __aarch64__
constexpr bool kHasConvolutions = IsTypeEnabled(kFloatTypes | kSubByteTypes | DataType::kInt16) ||
                                  IsOperatorEnabled(BuiltinOperator_BATCH_MATMUL);
#else
constexpr bool kHasConvolutions = true;
#endif

// Adds the kernels of one backend. Each call has a constant opcode and is inlined, so that a
// selective build does not link the kernels of the operators that it lacks.
class KernelRegistrar {
 public:
  KernelRegistrar(const CpuBackend& backend, Registry& registry)
      : backend_(backend), registry_(registry) {}

  template <typename Opcode, typename Factory>
  [[gnu::always_inline]] void Add(Opcode opcode, Rank rank, Factory create) const {
    if (IsOperatorEnabled(opcode)) AddBuilt(opcode, rank, create);
  }

  template <schema::BuiltinOperator... kOpcodes, typename Factory>
  [[gnu::always_inline]] void AddPreferred(Factory create) const {
    (Add(kOpcodes, Rank::kPreferred, create), ...);
  }

  // The second entry takes the nodes that the first leaves to XNNPACK, and that XNNPACK rejects.
  template <typename Opcode, typename Factory>
  [[gnu::always_inline]] void AddWithFallback(Opcode opcode, Factory create_preferred,
                                              Factory create) const {
    Add(opcode, Rank::kPreferred, create_preferred);
    Add(opcode, Rank::kFallback, create);
  }

 private:
  template <typename Opcode, typename Factory>
  [[gnu::noinline]] void AddBuilt(Opcode opcode, Rank rank, Factory create) const {
    if constexpr (std::is_invocable_v<Factory, Node&>) {
      registry_.AddKernel(opcode, {backend_.name(), rank, create});
    } else {
      const auto bound = [create, backend = &backend_](Node& node) {
        return create(node, *backend);
      };
      registry_.AddKernel(opcode, {backend_.name(), rank, bound});
    }
  }

  const CpuBackend& backend_;
  Registry& registry_;
};

}  // namespace

CpuBackend::CpuBackend(const CpuInfo& cpu) : cpu_(cpu) {
  for (int type = 0; kHasConvolutions && type < kGemmTypeCount; ++type) {
    gemm_configs_[type] = &SelectGemmConfig(static_cast<GemmType>(type), cpu);
  }
}

bool CpuBackend::SupportsFusion(const Node& node, FusionKind fusion) const {
  switch (fusion) {
    case FusionKind::kEpilogue:
      return kHasConvolutions && node.code() != BuiltinOperator_CONV_3D &&
             node.code() != BuiltinOperator_CONV_3D_TRANSPOSE &&
             IsPreferred(GetGemmType(node.op<Convolution>()));
    case FusionKind::kStridedOperands:
      return kHasConvolutions && node.input(0).type() == DataType::kFloat32 &&
             node.input(1).type() == DataType::kFloat32 && node.output().size() > 0 &&
             IsPreferred(GemmType::kF32);
    case FusionKind::kElementwiseGroup:
      return ElementwiseProgram::SupportsNode(node);
  }
  return false;
}

void CpuBackend::RegisterKernels(Registry& registry) const {
  const KernelRegistrar kernels(*this, registry);
  for (const auto opcode : ElementwiseProgram::GetSupportedOperators())
    kernels.Add(opcode, Rank::kPreferred, CreateElementwise);
  kernels.AddPreferred<kElementwiseGroup>(CreateElementwise);
  if (IsTypeEnabled(DataType::kFloat32)) kernels.AddPreferred<kLayerNorm>(CreateLayerNorm);

  if (kHasConvolutions) {
    kernels.AddWithFallback(BuiltinOperator_CONV_2D, CreatePreferredGemv, CreateGemv);
    kernels.AddWithFallback(BuiltinOperator_FULLY_CONNECTED, CreatePreferredGemv, CreateGemv);
    const auto add_convolution = [&](auto opcode) __attribute__((always_inline)) {
      kernels.AddWithFallback(opcode, CreatePreferredConvolution, CreateConvolution);
    };
    add_convolution(BuiltinOperator_CONV_2D);
    add_convolution(BuiltinOperator_DEPTHWISE_CONV_2D);
    add_convolution(BuiltinOperator_FULLY_CONNECTED);
    add_convolution(BuiltinOperator_TRANSPOSE_CONV);
    add_convolution(kTransposeConvBiasName);
    kernels.AddWithFallback(BuiltinOperator_BATCH_MATMUL, CreatePreferredBatchMatMul,
                            CreateBatchMatMul);
  }
  kernels.AddPreferred<BuiltinOperator_BIDIRECTIONAL_SEQUENCE_LSTM,
                       BuiltinOperator_BIDIRECTIONAL_SEQUENCE_RNN, BuiltinOperator_LSTM,
                       BuiltinOperator_RNN, BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_LSTM,
                       BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_RNN>(CreateRecurrent);
  kernels.AddPreferred<BuiltinOperator_RFFT2D>(CreateFft);
  kernels.Add(kAudioSpectrogramName, Rank::kPreferred, CreateFft);
  kernels.AddPreferred<BuiltinOperator_CONV_3D>(CreateConvolution3D);
  kernels.AddPreferred<BuiltinOperator_CONV_3D_TRANSPOSE>(CreateConvolution3DTranspose);
  kernels.AddPreferred<BuiltinOperator_EMBEDDING_LOOKUP, BuiltinOperator_GATHER>(
      CreateEmbeddingLookup);
  kernels.AddPreferred<BuiltinOperator_AVERAGE_POOL_2D, BuiltinOperator_L2_POOL_2D,
                       BuiltinOperator_MAX_POOL_2D>(CreatePool);
  kernels.AddPreferred<BuiltinOperator_MEAN, BuiltinOperator_REDUCE_MAX, BuiltinOperator_REDUCE_MIN,
                       BuiltinOperator_REDUCE_ALL, BuiltinOperator_REDUCE_ANY,
                       BuiltinOperator_REDUCE_PROD, BuiltinOperator_SUM, kMeanSquare>(CreateReduce);
  kernels.AddPreferred<BuiltinOperator_ARG_MAX, BuiltinOperator_ARG_MIN>(CreateArgMinMax);
  kernels
      .AddPreferred<BuiltinOperator_L2_NORMALIZATION, BuiltinOperator_LOCAL_RESPONSE_NORMALIZATION,
                    BuiltinOperator_LOG_SOFTMAX, BuiltinOperator_SOFTMAX>(CreateNormalization);
  kernels.AddPreferred<BuiltinOperator_RESIZE_BILINEAR>(CreateResizeBilinear);
  kernels.AddPreferred<
      BuiltinOperator_BATCH_TO_SPACE_ND, BuiltinOperator_BROADCAST_TO,
      BuiltinOperator_CONCATENATION, BuiltinOperator_DEPTH_TO_SPACE, BuiltinOperator_FILL,
      BuiltinOperator_MIRROR_PAD, BuiltinOperator_PACK, BuiltinOperator_PAD, BuiltinOperator_PADV2,
      BuiltinOperator_SLICE, BuiltinOperator_SPACE_TO_BATCH_ND, BuiltinOperator_SPACE_TO_DEPTH,
      BuiltinOperator_SPLIT, BuiltinOperator_SPLIT_V, BuiltinOperator_STRIDED_SLICE,
      BuiltinOperator_TILE, BuiltinOperator_TRANSPOSE, BuiltinOperator_UNPACK,
      BuiltinOperator_REVERSE_V2>(CreateDataMovement);
  kernels.AddPreferred<BuiltinOperator_DILATE, BuiltinOperator_MATRIX_DIAG,
                       BuiltinOperator_STABLEHLO_PAD, BuiltinOperator_ZEROS_LIKE>(
      CreateDataMovement);
  if (IsOperatorEnabled(BuiltinOperator_TRANSPOSE))
    kernels.AddPreferred<kStridedCopy>(CreateDataMovement);
}

}  // namespace twite::cpu
