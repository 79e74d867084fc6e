#include "kernels/ops/transformer/expert_layers.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

#include "absl/strings/escaping.h"
#include "interpreter/base/division.h"
#include "interpreter/model/constant_decoder.h"
#include "kernels/common/checks.h"
#include "kernels/ops/transformer/vector_math.h"

namespace twite {
namespace {

absl::StatusOr<float> ReadSoftCap(const CustomOptions& options, const char* name, bool is_allowed) {
  TWITE_ASSIGN(const float cap, options.Real(name, 0));
  TWITE_REQUIRE(std::isfinite(cap) && cap >= 0, "option '", name, "' is ", cap,
                ", but should be finite and 0 or more");
  TWITE_REQUIRE(cap == 0 || is_allowed, "option '", name, "' requires the activation 'silu'");
  return cap;
}

float ComputeSigmoid(float x) { return 1 / (1 + std::exp(-x)); }

}  // namespace

absl::StatusOr<ExpertWeights> ExpertWeights::Create(Node& node, int input_index,
                                                    const Layout& layout, std::string_view name) {
  const Tensor& weights = node.input(input_index);
  const bool is_sub_byte = kSubByteTypes.contains(layout.type);
  TWITE_TRY(RequireType(
      weights, is_sub_byte ? TypeSet(layout.type) | DataType::kInt8 : TypeSet(layout.type), name));
  const Shape shape = {layout.output_count, layout.expert_count, layout.input_count};
  TWITE_TRY(AddErrorContext(shape.Validate(1), name));

  ExpertWeights result;
  result.layout_ = layout;
  result.input_index_ = input_index;
  result.is_packed_ = weights.type() != layout.type;
  const int64_t values_per_element = result.is_packed_ ? 8 / StoredBits(layout.type) : 1;
  TWITE_TRY(RequireSize(weights, CeilDiv(shape.NumElements(), values_per_element), name));
  if (layout.type == DataType::kFloat32) return result;

  TWITE_TRY(AddErrorContext(result.CheckQuantization(node), name));
  result.row_ = node.Reserve<float>(layout.input_count);
  // A packed row may start within a byte.
  if (result.is_packed_) {
    result.unpacked_row_ = node.Reserve<uint8_t>(layout.input_count + values_per_element);
  }
  return result;
}

absl::Status ExpertWeights::CheckQuantization(const Node& node) {
  const Tensor& scales = node.input(input_index_ + 1);
  const int64_t row_count = layout_.output_count * layout_.expert_count;
  TWITE_TRY(RequireType(scales, kHalfTypes | DataType::kFloat32, "the scale tensor"));
  TWITE_REQUIRE(scales.size() > 0 && scales.size() % row_count == 0, "the scale tensor has ",
                scales.size(), " elements, but should have a multiple of the ", row_count, " rows");
  // The scales are an input, so the tensor's own quantization supplies only the zero point.
  const Quantization* quantization = node.input(input_index_).quantization().get();
  if (quantization == nullptr) return absl::OkStatus();
  TWITE_REQUIRE(
      quantization->zero_points.size() == 1 && quantization->zero_point_fractions.size() <= 1,
      "its zero points vary, but should all be equal");
  zero_point_ =
      static_cast<float>(quantization->zero_point()) + quantization->zero_point_fraction();
  TWITE_REQUIRE(zero_point_ == 0 || quantization->block_size > 0, "its zero point is ", zero_point_,
                ", but should be 0 without BlockwiseQuantization");
  return absl::OkStatus();
}

const float* ExpertWeights::ReadRow(const Node& node, int64_t expert, int64_t output) const {
  const Tensor& weights = node.input(input_index_);
  const int64_t row_index = (output * layout_.expert_count) + expert;
  const int64_t input_count = layout_.input_count;
  const int64_t offset = row_index * input_count;
  if (layout_.type == DataType::kFloat32) return weights.data<float>() + offset;

  const int8_t* values = nullptr;
  if (is_packed_) {
    const int64_t values_per_byte = 8 / StoredBits(layout_.type);
    const int64_t skipped_count = offset % values_per_byte;
    const absl::Span<uint8_t> unpacked =
        node.scratch(unpacked_row_).first(skipped_count + input_count);
    UnpackSubByte(layout_.type, weights.values<uint8_t>().subspan(offset / values_per_byte),
                  unpacked);
    values = reinterpret_cast<const int8_t*>(unpacked.data()) + skipped_count;
  } else {
    values = weights.data<int8_t>() + offset;
  }

  const Tensor& scales = node.input(input_index_ + 1);
  const int64_t block_count = scales.size() / (layout_.output_count * layout_.expert_count);
  const int64_t block_size = std::max<int64_t>(input_count / block_count, 1);
  float* row = node.scratch(row_).data();
  for (int64_t block = 0, begin = 0; begin < input_count; ++block) {
    // The last block takes the remainder of the row.
    const int64_t count = block + 1 == block_count ? input_count - begin : block_size;
    const float scale = GetFloatAt(scales, (row_index * block_count) + block);
    const float zero_point = zero_point_;
    ForEachInBlocks(count, [&](int64_t i) {
      row[begin + i] = (static_cast<float>(values[begin + i]) - zero_point) * scale;
    });
    begin += count;
  }
  return row;
}

absl::StatusOr<GatedActivation> GatedActivation::Create(const CustomOptions& options) {
  std::string_view name = "gelu";
  if (options.Contains("activation")) {
    TWITE_ASSIGN(name, options.Text("activation"));
  }
  // The names are in the order of Kind.
  constexpr std::string_view kNames[] = {"gelu", "gelu_tanh", "silu", "swiglu_oai"};
  const auto* found = std::find(std::begin(kNames), std::end(kNames), name);
  TWITE_REQUIRE(found != std::end(kNames), "option 'activation' is '", absl::CEscape(name),
                "', but should be gelu, gelu_tanh, silu or swiglu_oai");
  GatedActivation result;
  result.kind_ = static_cast<Kind>(found - std::begin(kNames));
  const bool is_silu = result.kind_ == Kind::kSilu;
  TWITE_ASSIGN(result.gate_softcap_, ReadSoftCap(options, "gate_softcap", is_silu));
  TWITE_ASSIGN(result.up_softcap_, ReadSoftCap(options, "up_softcap", is_silu));

  TWITE_REQUIRE(result.kind_ == Kind::kSwigluOai ||
                    (!options.Contains("swiglu_alpha") && !options.Contains("swiglu_limit")),
                "options 'swiglu_alpha' and 'swiglu_limit' require the activation 'swiglu_oai'");
  TWITE_ASSIGN(result.swiglu_alpha_, options.Real("swiglu_alpha", 1.702));
  TWITE_ASSIGN(result.swiglu_limit_, options.Real("swiglu_limit", 7));
  TWITE_REQUIRE(std::isfinite(result.swiglu_alpha_), "option 'swiglu_alpha' is ",
                result.swiglu_alpha_, ", but should be finite");
  TWITE_REQUIRE(std::isfinite(result.swiglu_limit_) && result.swiglu_limit_ > 0,
                "option 'swiglu_limit' is ", result.swiglu_limit_,
                ", but should be finite and positive");
  return result;
}

float GatedActivation::Apply(float gate, float up) const {
  if (kind_ == Kind::kGelu) {
    return 0.5F * gate * std::erfc(-gate / std::numbers::sqrt2_v<float>) * up;
  }
  if (kind_ == Kind::kGeluTanh) {
    constexpr float kSqrtTwoOverPi =
        std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
    const float cubic = gate + (0.044715F * gate * gate * gate);
    return 0.5F * gate * (1 + std::tanh(kSqrtTwoOverPi * cubic)) * up;
  }
  if (kind_ == Kind::kSilu) {
    // The cap applies to the linear factor of SiLU, and not to the argument of its sigmoid.
    const float capped_gate = gate_softcap_ > 0 ? ApplySoftCap(gate, gate_softcap_) : gate;
    const float capped_up = up_softcap_ > 0 ? ApplySoftCap(up, up_softcap_) : up;
    return capped_gate * ComputeSigmoid(gate) * capped_up;
  }
  const float limited_gate = std::min(gate, swiglu_limit_);
  return limited_gate * ComputeSigmoid(swiglu_alpha_ * limited_gate) *
         (std::clamp(up, -swiglu_limit_, swiglu_limit_) + 1);
}

absl::StatusOr<HiddenRotation> HiddenRotation::Create(Node& node, const CustomOptions& options,
                                                      int first_input, int64_t hidden_size) {
  HiddenRotation result;
  TWITE_ASSIGN(result.q1_input_, options.Integer("hidden_rot_q1_input_index", INT32_MIN, -1));
  TWITE_ASSIGN(result.q2_input_, options.Integer("hidden_rot_q2_input_index", INT32_MIN, -1));
  const bool has_q1 = result.q1_input_ >= 0;
  const bool has_q2 = result.q2_input_ >= 0;
  TWITE_REQUIRE(has_q2 || !has_q1,
                "option 'hidden_rot_q1_input_index' requires 'hidden_rot_q2_input_index'");
  const int input_count = first_input + (has_q1 ? 1 : 0) + (has_q2 ? 1 : 0);
  TWITE_REQUIRE(node.num_inputs() == input_count, "the node has ", node.num_inputs(),
                " inputs, but its options require ", input_count);
  if (!has_q2) return result;
  const auto is_valid = [&](int index) { return index >= first_input && index < input_count; };
  TWITE_REQUIRE(is_valid(result.q2_input_) && (!has_q1 || is_valid(result.q1_input_)) &&
                    result.q1_input_ != result.q2_input_,
                "the hidden_rot_q1 and hidden_rot_q2 input indices are ", result.q1_input_, " and ",
                result.q2_input_, ", but should be distinct and from ", first_input, " to ",
                input_count - 1);

  const Tensor& q2 = node.input(result.q2_input_);
  TWITE_TRY(RequireType(q2, kHalfTypes | DataType::kFloat32, "hidden_rot_q2"));
  TWITE_REQUIRE(
      q2.rank() == 2 && q2.dim(0) == q2.dim(1) && q2.dim(0) > 0 && hidden_size % q2.dim(0) == 0,
      "hidden_rot_q2 has shape ", q2.shape(),
      ", but should be square with a size that divides hidden_dim ", hidden_size);
  result.q2_ = FloatView(node, q2);
  result.mixed_blocks_ = node.Reserve<float>(hidden_size);
  if (!has_q1) return result;
  const Tensor& q1 = node.input(result.q1_input_);
  const int64_t block_count = hidden_size / q2.dim(0);
  TWITE_TRY(RequireType(q1, kHalfTypes | DataType::kFloat32, "hidden_rot_q1"));
  TWITE_TRY(RequireShape(q1, {block_count, block_count}, "hidden_rot_q1"));
  result.q1_ = FloatView(node, q1);
  return result;
}

void HiddenRotation::Apply(const Node& node, float* vectors, int64_t vector_count) const {
  if (q2_input_ < 0) return;
  const float* q2 = q2_.Read(node, node.input(q2_input_)).data();
  const float* q1 = q1_input_ < 0 ? nullptr : q1_.Read(node, node.input(q1_input_)).data();
  const absl::Span<float> mixed = node.scratch(mixed_blocks_);
  const int64_t hidden_size = std::ssize(mixed);
  const int64_t block_size = node.input(q2_input_).dim(0);
  const int64_t block_count = hidden_size / block_size;
  for (float* hidden = vectors; hidden != vectors + (vector_count * hidden_size);
       hidden += hidden_size) {
    for (int64_t i = 0; i < hidden_size; ++i) {
      const int64_t row = i % block_size;
      mixed[i] = ComputeDotProduct(q2 + (row * block_size), hidden + (i - row), block_size);
    }
    if (q1 == nullptr) {
      std::copy(mixed.begin(), mixed.end(), hidden);
      continue;
    }
    std::fill_n(hidden, hidden_size, 0.0F);
    for (int64_t row = 0; row < block_count; ++row) {
      for (int64_t column = 0; column < block_count; ++column) {
        AddScaledVector(q1[(row * block_count) + column], &mixed[column * block_size], block_size,
                        hidden + (row * block_size));
      }
    }
  }
}

}  // namespace twite
