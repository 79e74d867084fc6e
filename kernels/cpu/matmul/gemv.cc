// The GEMV kernel, for fully connected layers whose weights are read in place. With few rows the
// layer is bound by memory bandwidth, so packing would cost time and memory for no gain. With
// blockwise weights, packing would double the memory of a language model.
//
// The row count decides between this kernel and the GEMM kernel, so for quantized weights the two
// give identical results.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>

#include "interpreter/graph/context.h"
#include "interpreter/graph/graph.h"
#include "interpreter/model/constant_decoder.h"
#include "interpreter/model/model_file.h"
#include "interpreter/platform/tuning.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/compute_type.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/non_finite.h"
#include "kernels/cpu/per_thread_scratch.h"
#include "kernels/microkernels/copy/copy.h"
#include "kernels/microkernels/gemm/dynamic_quantization.h"
#include "kernels/microkernels/gemv/gemv.h"
#include "kernels/microkernels/rounding.h"
#include "kernels/ops/neural/accumulator_overflow.h"
#include "kernels/ops/neural/convolution_checks.h"

namespace twite::cpu {
namespace {

class GemvKernel final : public Kernel {
 public:
  absl::Status Prepare(Node& node, const CpuBackend& backend) {
    convolution_ = &node.op<Convolution>();
    const Convolution::Geometry& geometry = convolution_->geometry();
    TWITE_REJECT_UNLESS(geometry.window.is_identity() && geometry.groups == 1 &&
                            !geometry.transposed && geometry.input_stride == 1,
                        "the filter has ", geometry.window.tap_count(), " taps, stride ",
                        geometry.window.width.stride, " and ", geometry.groups,
                        " groups; the GEMV kernel requires 1 of each and no padding");
    TWITE_REJECT_UNLESS(convolution_->has_standard_weights() && input().size() > 0, "the input is ",
                        input(), "; the GEMV kernel requires elements and weights_format DEFAULT");
    gemv_ = {.is_float = weights().type() == DataType::kFloat32,
             .depth = geometry.group_input_channels,
             .rows = geometry.window.input_pixels(),
             .value_stride = geometry.group_input_channels,
             .columns = geometry.group_output_channels,
             .weight_stride = geometry.group_input_channels,
             .output_stride = geometry.group_output_channels,
             .epilogue = {.has_hard_swish = convolution_->fusion.has_hard_swish,
                          .clamp = convolution_->clamp()}};

    // In a large model, other weights evict these between runs, and jumps only disturb prefetching.
    alternates_ =
        node.graph().is_loop_body() ||
        node.graph().context().model->file().bytes().size() < tuning::kMaxAlternatingModelBytes;
    const int alpha = convolution_->fusion.prelu_alpha_input;
    TWITE_REJECT_UNLESS(alpha < 0 || node.input(alpha).size() == gemv_.columns,
                        "the PReLU alpha is ", node.input(alpha), "; the GEMV kernel requires ",
                        gemv_.columns, " elements");
    if (input().type() == DataType::kFloat32) {
      TWITE_REJECT_UNLESS(bias() == nullptr || bias()->type() == DataType::kFloat32, "the bias is ",
                          *bias(), "; the GEMV kernel requires float32 for a float32 input");
      if (kHasLowBitWeights && PrepareLowBitWeights(node)) return absl::OkStatus();
    }
    TWITE_REJECT_UNLESS(IsProfitable(node), "the GEMM kernel is preferred for m = ", gemv_.rows,
                        ", n = ", gemv_.columns, " and k = ", gemv_.depth);
    if (!gemv_.is_float || input().type() != DataType::kFloat32) {
      TWITE_TRY(PrepareInt8Weights(node));
      const GemmConfig& config = backend.GetGemmConfig(GemmType::kInt8);
      if (config.input_format == InputFormat::kInt8 && weights().is_constant())
        TWITE_TRY(PrepareInt8Input(node, config));
    }
    return CopySmallWeights(node);
  }

  bool ReadsInput(int input) const override {
    return input != Convolution::kWeightsInput || gemv_.weights == nullptr;
  }

  bool CanOverwriteInput(int input) const override {
    // RecomputeNonFinite reads the residual after the output has been written.
    return input == convolution_->fusion.residual_input && gemv_.is_float;
  }

  absl::Status Run(Node& node) override {
    GemvParams gemv = gemv_;
    gemv.values = input().data();
    const Convolution::Fusion& fusion = convolution_->fusion;
    if (fusion.residual_input >= 0)
      gemv.epilogue.residual = node.input(fusion.residual_input).data<float>();
    if (fusion.prelu_alpha_input >= 0)
      gemv.epilogue.prelu_alpha = node.input(fusion.prelu_alpha_input).data<float>();
    if (bias() != nullptr && quantizes_rows()) {
      gemv.epilogue.biases = bias()->data<float>();
    } else if (bias() != nullptr) {
      gemv.epilogue.accumulator_init = bias()->data();
    }
    if (gemv.weights == nullptr) gemv.weights = weights().data();
    const bool has_non_finite = !gemv.is_float && QuantizeInput(node, gemv);
    const int64_t row_bytes = GetWeightRowBytes();
    // Threads divide the columns in multiples of the widest vector or panel.
    constexpr int64_t kMaxLaneCount = 16;
    const int64_t group_size = kMaxLaneCount * (gemv.format.has_panels ? kPanelVectors : 1);
    // Each run starts with the weights that the previous run read last, which may still be cached.
    is_backward_ = alternates_ && !is_backward_;
    const int64_t groups_per_block =
        std::max<int64_t>(tuning::kGemvBlockBytes / row_bytes / group_size, 1);
    GetThreadPool(node).ParallelFor(
        CeilDiv(gemv.columns, group_size), group_size * gemv.rows * row_bytes / 32,
        [&](int64_t begin, int64_t end, int thread) {
          for (int64_t done = 0; done < end - begin; done += groups_per_block) {
            const int64_t count = std::min(groups_per_block, end - begin - done);
            const int64_t first = (is_backward_ ? end - done - count : begin + done) * group_size;
            RunColumns(node, thread, gemv, first,
                       std::min(count * group_size, gemv.columns - first));
          }
        });
    if (has_non_finite) RecomputeNonFinite(node, gemv);
    return absl::OkStatus();
  }

 private:
  const Tensor& input() const { return convolution_->operands().input(); }
  const Tensor& weights() const { return convolution_->operands().weights(); }
  const Tensor* bias() const { return convolution_->operands().bias(); }

  bool is_low_bit() const { return kHasLowBitWeights && gemv_.format.bits > 0; }
  bool is_blockwise() const { return kHasLowBitWeights && gemv_.format.block_size > 0; }
  // Whether each float32 row is quantized with one scale and zero point.
  bool quantizes_rows() const { return row_scales_.size > 0; }
  int64_t GetWeightRowBytes() const {
    return gemv_.weight_stride * (gemv_.is_float ? kLaneBytes : 1);
  }

  void RunColumns(Node& node, int thread, GemvParams gemv, int64_t first, int64_t count) const {
    gemv.columns = count;
    gemv.panel = panels_.Get(node, thread);
    gemv.weights = static_cast<const std::byte*>(gemv.weights) + (first * GetWeightRowBytes());
    gemv.output = node.output().data() + (first * node.output().element_size());
    const int64_t block = gemv.format.block_size;
    if (gemv.scales.size() > 1)
      gemv.scales.remove_prefix(block > 0 ? first * (gemv.depth / block) : first);
    gemv.epilogue.SkipColumns(first);
    if (gemv.epilogue.residual != nullptr) gemv.epilogue.residual += first;
    RunGemv(gemv);
  }

  // Returns whether the weights are read in a LowBitFormat. The GEMM kernel would widen sub-byte
  // weights to int8, and blockwise ones to float32.
  bool PrepareLowBitWeights(Node& node) {
    const Quantization* quantization = weights().quantization().get();
    const TensorInfo* info =
        weights().is_constant() ? node.graph().constants().GetStoredInfo(weights()) : nullptr;
    if (quantization == nullptr || quantization->zero_points.size() > 1 ||
        quantization->zero_point_fractions.size() > 1 || info == nullptr ||
        info->sparsity != nullptr ||
        !(kSubByteTypes | DataType::kInt8).contains(weights().type())) {
      return false;
    }
    LowBitFormat format = {.bits = StoredBits(weights().type()),
                           .is_signed = weights().type() != DataType::kUInt4,
                           .zero_point = weights().zero_point(),
                           .zero_point_fraction = quantization->zero_point_fraction(),
                           .block_size = quantization->per_tensor() ? 0 : quantization->block_size};
    // A block that spans a row is a scale for each column, which needs no power-of-two length.
    if (format.zero_point_fraction != 0 && format.block_size == gemv_.depth &&
        !format.SupportsDepth(gemv_.depth)) {
      format.block_size = 0;
    }
    if (format.block_size == 0 && !SupportsPerChannel(format)) return false;
    if (!format.SupportsDepth(gemv_.depth)) return false;
    // Transposing a panel costs more with longer vectors, so it then takes more rows to pay off.
    format.has_panels =
        format.has_run_scales() && gemv_.rows >= std::max(4, GetGemvLaneCount() * 3 / 4);
    gemv_.format = format;
    gemv_.weights = info->stored.data();
    gemv_.weight_stride /= format.weights_per_byte();
    gemv_.value_stride = GetPackedRowBytes(format, gemv_.depth);
    gemv_.scales = quantization->scales;
    if (format.block_size == 0) ReserveQuantizedRows(node);
    if (format.has_panels) panels_ = PerThreadScratch(node, GetPanelBytes(gemv_));
    packed_input_ = node.Reserve<std::byte>(Shape{gemv_.rows, gemv_.value_stride}.NumElements());
    return true;
  }

  bool SupportsPerChannel(const LowBitFormat& format) const {
    const Quantization& quantization = *weights().quantization();
    if (format.bits == 8) return false;
    if (!quantization.per_tensor() && quantization.block_size == 0 && quantization.axis != 0)
      return false;
    if (HasPerChannelInt8Weights(*convolution_)) {
      return UsesDynamicRange(*convolution_) && gemv_.rows <= tuning::kMaxLowBitGemvRowCount;
    }
    // The GEMM kernel has no integer path for weights with a zero point, so all row counts run
    // here.
    const auto [min, max] = GetIntegerRange(weights().type());
    return format.zero_point >= min && format.zero_point <= max &&
           gemv_.depth <= kMaxDynamicRangeDepth;
  }

  bool IsProfitable(const Node& node) const {
    if (!AreInputsConstant(node, {Convolution::kWeightsInput, convolution_->bias_input()}))
      return true;
    // In these cases the two kernels round differently, which could become a quantization step.
    if (input().type() == DataType::kFloat32 &&
        (gemv_.is_float ? node.graph().PrecedesQuantization(node)
                        : !UsesDynamicRange(*convolution_))) {
      return false;
    }
    const int64_t row_bytes = gemv_.depth * weights().element_size();
    if (gemv_.columns <= tuning::kMaxNarrowGemvColumnCount) {
      return row_bytes >= tuning::kMinNarrowGemvRowBytes &&
             gemv_.rows <= tuning::kMaxNarrowGemvRowCount;
    }
    return gemv_.rows == 1 && row_bytes >= tuning::kMinGemvRowBytes &&
           row_bytes * gemv_.columns >=
               (gemv_.is_float ? tuning::kMinGemvF32WeightBytes : tuning::kMinGemvInt8WeightBytes);
  }

  // Reading a small part of the file in every run would keep the neighbouring pages resident too.
  // If most of those hold weights that are packed, the kernel reads a copy, with the same results.
  absl::Status CopySmallWeights(const Node& node) {
    const Context& context = node.graph().context();
    const ModelFile& file = context.model->file();
    const TensorInfo* info =
        weights().is_constant() ? node.graph().constants().GetStoredInfo(weights()) : nullptr;
    if (info == nullptr || !IsUsableInPlace(*info, file) ||
        weights().byte_size() >= tuning::kMaxCopiedWeightBytes ||
        context.weight_allocator.expected_size() <= file.bytes().size() / 4) {
      return absl::OkStatus();
    }
    const auto copy = [](const size_t& size, const PackingContext& packing, MappedBuffer& pages) {
      TWITE_ASSIGN(pages, packing.AllocateWeights(size));
      std::memcpy(pages.data(), packing.GetConstant(0)->data(), size);
      return absl::OkStatus();
    };
    TWITE_ASSIGN(weights_copy_, PackingContext(node, {Convolution::kWeightsInput})
                                    .PackOnce<MappedBuffer>(weights().byte_size(), copy));
    gemv_.weights = weights_copy_->data();
    return absl::OkStatus();
  }

  void ReserveQuantizedRows(Node& node) {
    row_scales_ = node.Reserve<float>(gemv_.rows);
    centered_input_ = node.Reserve<int16_t>(input().size());
  }

  absl::Status PrepareInt8Weights(Node& node) {
    const Tensor& output = node.output();
    TWITE_REJECT_UNLESS(
        HasPerChannelInt8Weights(*convolution_) && gemv_.depth <= kMaxDynamicRangeDepth,
        "the weights are ", weights(),
        "; the GEMV kernel requires float32, or symmetric per-channel int8 with k <= ",
        kMaxDynamicRangeDepth);
    gemv_.scales = weights().quantization()->scales;
    if (input().type() == DataType::kFloat32) {
      ReserveQuantizedRows(node);
      return absl::OkStatus();
    }
    TWITE_REJECT_UNLESS(input().element_size() == 1 && output.element_size() == 1, "the input is ",
                        input(), " and the output is ", output,
                        "; the GEMV kernel requires float32 or 8 bits");
    TWITE_REJECT_UNLESS(
        bias() == nullptr || (bias()->is_constant() && bias()->type() == DataType::kInt32),
        "the bias is ", *bias(), "; the GEMV kernel requires a constant int32 for an 8-bit input");
    TWITE_TRY(CheckAccumulatorOverflow(node));
    // Within this range, the products are those of ActivationQuantization::GetRequantizationScale.
    gemv_.scale_factor = ActivationQuantization::FromNode(node).GetScaleRatio();
    const auto [min_scale, max_scale] = std::ranges::minmax(gemv_.scales);
    TWITE_REJECT_UNLESS(
        std::isnormal(gemv_.scale_factor) && std::isnormal(gemv_.scale_factor * min_scale) &&
            std::isnormal(gemv_.scale_factor * max_scale),
        "input_scale / output_scale is ", gemv_.scale_factor, " and the weight scales are from ",
        min_scale, " to ", max_scale, "; their products must be normal floats");
    gemv_.default_bias = kMagicBias + static_cast<float>(output.zero_point());
    gemv_.epilogue = MakeRequantizationEpilogue(convolution_->clamp(), output);
    centered_input_ = node.Reserve<int16_t>(input().size());
    return absl::OkStatus();
  }

  // With an int8 x int8 dot product the input stays 8-bit. Its zero point is then subtracted in the
  // epilogue, which needs the sum of each column's weights.
  absl::Status PrepareInt8Input(Node& node, const GemmConfig& config) {
    struct Params {
      int64_t depth;
      int64_t column_count;
    };
    const auto sum_columns = [](const Params& params, const PackingContext& packing, Memory& sums) {
      TWITE_ASSIGN(sums, Memory::Allocate(params.column_count * sizeof(int32_t)));
      TWITE_ASSIGN(const Memory ones, Memory::Allocate(params.depth));
      std::memset(ones.data(), 1, params.depth);
      const float unused_scale = 1;
      RunGemv({.is_float = false,
               .has_int8_values = true,
               .depth = params.depth,
               .values = ones.data(),
               .weights = packing.GetConstant(0)->data(),
               .columns = params.column_count,
               .weight_stride = params.depth,
               .output = sums.data(),
               .scales = {&unused_scale, 1},
               .epilogue = {.output = Epilogue::Output::kAccumulator}});
      return absl::OkStatus();
    };
    // The weights stay loaded, since every run reads them.
    TWITE_TRY(node.graph().constants().Load(*node.inputs[Convolution::kWeightsInput]));
    TWITE_ASSIGN(column_sums_,
                 PackingContext(node, {Convolution::kWeightsInput})
                     .PackOnce<Memory>(Params{gemv_.depth, gemv_.columns}, sum_columns));
    int8_config_ = &config;
    gemv_.has_int8_values = true;
    gemv_.epilogue.column_terms = column_sums_->data<int32_t>();
    row_terms_ = node.Reserve<int32_t>(gemv_.rows);
    return absl::OkStatus();
  }

  // QuantizeInput for GemvParams::has_int8_values.
  bool QuantizeInputToInt8(const Node& node, GemvParams& gemv) const {
    auto* packed = reinterpret_cast<std::byte*>(node.scratch(centered_input_).data());
    const absl::Span<int32_t> terms = node.scratch(row_terms_);
    gemv.values = packed;
    gemv.epilogue.row_terms = terms.data();
    if (input().type() != DataType::kFloat32) {
      const bool is_signed = input().type() == DataType::kInt8;
      const auto* bytes = input().data<uint8_t>();
      int8_config_->pack_input(&bytes, input().size(), is_signed, input().zero_point(), packed);
      std::fill(terms.begin(), terms.end(),
                -int8_config_->GetPackedZeroPoint(is_signed, input().zero_point()));
      return false;
    }
    bool has_non_finite = false;
    for (int64_t row = 0; row < gemv.rows; ++row, packed += gemv.depth) {
      const auto quantization = ComputeDynamicQuantizationParams(GetRow(row).data(), gemv.depth);
      int8_config_->quantize_input(quantization, GetRow(row).data(), gemv.depth, packed);
      terms[row] = -int8_config_->GetPackedZeroPoint(false, quantization.zero_point);
      node.scratch(row_scales_)[row] = quantization.scale;
      has_non_finite |= quantization.has_non_finite;
    }
    gemv.epilogue.row_scales = node.scratch(row_scales_).data();
    return has_non_finite;
  }

  // Converts the input to the format that integer weights are multiplied with, and points `gemv` at
  // it. Returns whether the input holds NaN or infinity.
  bool QuantizeInput(const Node& node, GemvParams& gemv) const {
    if (gemv.has_int8_values) return QuantizeInputToInt8(node, gemv);
    int16_t* centered = node.scratch(centered_input_).data();
    std::byte* packed_input = node.scratch(packed_input_).data();
    gemv.values = is_low_bit() ? static_cast<void*>(packed_input) : centered;
    if (input().type() != DataType::kFloat32) {
      const auto* bytes = input().data<uint8_t>();
      SubtractZeroPoint(&bytes, 1, input().size(), input().type() == DataType::kInt8,
                        input().zero_point(), centered);
      return false;
    }
    if (is_blockwise()) {
      for (int64_t row = 0; row < gemv.rows; ++row) {
        PackLowBitInput(gemv.format, GetRow(row).data(), gemv.depth,
                        packed_input + (row * gemv.value_stride));
      }
      return HasNonFinite(input().values<float>());
    }
    bool has_non_finite = false;
    for (int64_t row = 0; row < gemv.rows; ++row, centered += gemv.depth) {
      const DynamicQuantizationParams quantization =
          ComputeDynamicQuantizationParams(GetRow(row).data(), gemv.depth);
      QuantizeToCenteredInt16(quantization, GetRow(row).data(), gemv.depth, centered);
      if (is_low_bit()) {
        PackLowBitInput(gemv.format, centered, quantization.zero_point, gemv.depth,
                        packed_input + (row * gemv.value_stride));
      }
      node.scratch(row_scales_)[row] = quantization.scale;
      has_non_finite |= quantization.has_non_finite;
    }
    gemv.epilogue.row_scales = node.scratch(row_scales_).data();
    return has_non_finite;
  }

  absl::Span<const float> GetRow(int64_t row) const {
    return input().values<float>().subspan(row * gemv_.depth, gemv_.depth);
  }

  // Overwrites the results of the rows that hold NaN or infinity.
  void RecomputeNonFinite(Node& node, const GemvParams& gemv) const {
    const LowBitFormat format = is_low_bit() ? gemv.format : LowBitFormat{.bits = 8};
    const auto get_weight = [&](int64_t column, int64_t k) {
      const int64_t index = (column * gemv.depth) + k;
      const int byte = static_cast<const uint8_t*>(gemv.weights)[index / format.weights_per_byte()];
      const int sign = format.is_signed ? 1 << (format.bits - 1) : 0;
      const int bits =
          (byte >> (index % format.weights_per_byte() * format.bits)) & ((1 << format.bits) - 1);
      return weights().quantization()->scale(format.block_size > 0 ? index / format.block_size
                                                                   : column) *
             (static_cast<float>((bits ^ sign) - sign - format.zero_point) -
              format.zero_point_fraction);
    };
    for (int64_t row = 0; row < gemv.rows; ++row) {
      if (!HasNonFinite(GetRow(row))) continue;
      const absl::Span<float> sums =
          node.output().values<float>().subspan(row * gemv.columns, gemv.columns);
      for (int64_t column = 0; column < gemv.columns; ++column) {
        sums[column] = bias() == nullptr ? 0 : bias()->data<float>()[column];
      }
      AddNonFiniteProducts(GetRow(row), get_weight, sums);
      Epilogue epilogue = gemv.epilogue;
      if (epilogue.residual != nullptr) epilogue.residual += row * gemv.columns;
      ApplyFloatEpilogue(epilogue, sums);
    }
  }

  const Convolution* convolution_ = nullptr;
  GemvParams gemv_;
  bool alternates_ = false;
  bool is_backward_ = false;
  std::shared_ptr<const MappedBuffer> weights_copy_;
  Scratch<int16_t> centered_input_;
  Scratch<std::byte> packed_input_;
  PerThreadScratch<> panels_;
  Scratch<float> row_scales_;
  // These three are for GemvParams::has_int8_values.
  const GemmConfig* int8_config_ = nullptr;
  std::shared_ptr<const Memory> column_sums_;
  Scratch<int32_t> row_terms_;
};

}  // namespace

StatusOrKernel CreateGemv(Node& node, const CpuBackend& backend) {
  return Create<GemvKernel>(node, backend);
}

}  // namespace twite::cpu
