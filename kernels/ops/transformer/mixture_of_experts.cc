// moe: each token runs through the gated feed-forward networks of the experts that it is routed to,
// and their outputs are summed with the routing weights.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "absl/strings/escaping.h"
#include "interpreter/platform/tuning.h"
#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/transformer/expert_layers.h"
#include "kernels/ops/transformer/register.h"
#include "kernels/ops/transformer/vector_math.h"
#include "twite/custom_options.h"

namespace twite {
namespace {

absl::StatusOr<DataType> ReadWeightType(const CustomOptions& options) {
  TWITE_ASSIGN(const std::string_view name, options.Text("weight_type"));
  if (name == "fp32") return DataType::kFloat32;
  if (name == "int8") return DataType::kInt8;
  if (name == "int4") return DataType::kInt4;
  if (name == "int2") return DataType::kInt2;
  return Invalid("option 'weight_type' is '", absl::CEscape(name),
                 "', but should be fp32, int8, int4 or int2");
}

// The inputs are the tokens, the routing weights and the expert indices; the gate, up and down
// weights, each followed by its scales unless it is float32; a scale for each expert; and the
// optional rotation matrices.
class MixtureOfExperts final : public Operator {
  enum Input : uint8_t { kTokens, kRoutingWeights, kExpertIndices, kGateWeights };

 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = {7, 12}, .types = DataType::kFloat32, .pure = true};

  absl::Status Check(Node& node) override {
    TWITE_ASSIGN(const CustomOptions options, CustomOptions::Of(node));
    TWITE_ASSIGN(expert_count_, options.Integer("num_experts", 1));
    TWITE_ASSIGN(routes_per_token_, options.Integer("num_active_experts", 1));
    TWITE_ASSIGN(model_size_, options.Integer("model_dim", 1));
    TWITE_ASSIGN(hidden_size_, options.Integer("hidden_dim", 1));
    TWITE_REQUIRE(routes_per_token_ <= expert_count_, "num_active_experts ", routes_per_token_,
                  " exceeds num_experts ", expert_count_);
    TWITE_ASSIGN(activation_, GatedActivation::Create(options));
    TWITE_TRY(CheckWeights(node, options));

    const Tensor& tokens = node.input(kTokens);
    TWITE_REQUIRE(tokens.size() % model_size_ == 0, "the input has ", tokens.size(),
                  " elements, which is not a multiple of model_dim ", model_size_);
    const int64_t route_count = Shape{tokens.size() / model_size_, routes_per_token_}.NumElements();
    TWITE_TRY(RequireType(node.input(kRoutingWeights), DataType::kFloat32, "top_weights"));
    TWITE_TRY(RequireSize(node.input(kRoutingWeights), route_count, "top_weights"));
    TWITE_TRY(RequireType(node.input(kExpertIndices), DataType::kInt32, "top_indices"));
    TWITE_TRY(RequireSize(node.input(kExpertIndices), route_count, "top_indices"));
    routes_ = node.Reserve<Route>(route_count);
    hidden_ = node.Reserve<float>(std::min(route_count, kTileSize) * hidden_size_);
    return node.SetOutput(0, DataType::kFloat32, tokens.shape());
  }

  absl::Status Run(Node& node) override {
    const absl::Span<Route> routes = node.scratch(routes_);
    for (int64_t i = 0; i < std::ssize(routes); ++i) {
      const int64_t expert = node.input(kExpertIndices).data<int32_t>()[i];
      TWITE_REQUIRE(expert >= -expert_count_ && expert < expert_count_, "expert index ", expert,
                    " of token ", i / routes_per_token_, " is out of range for num_experts ",
                    expert_count_);
      routes[i] = {expert < 0 ? expert + expert_count_ : expert, i};
    }
    // Routes to the same expert run together, so that its weights are read once for each tile.
    std::sort(routes.begin(), routes.end(), [](const Route& lhs, const Route& rhs) {
      return std::tie(lhs.expert, lhs.index) < std::tie(rhs.expert, rhs.index);
    });
    std::fill_n(node.output().data<float>(), node.output().size(), 0.0F);
    for (size_t begin = 0, end = 0; begin < routes.size(); begin = end) {
      const size_t limit = std::min<size_t>(begin + kTileSize, routes.size());
      while (end < limit && routes[end].expert == routes[begin].expert) ++end;
      RunExpert(node, routes.subspan(begin, end - begin));
    }
    return absl::OkStatus();
  }

  uint64_t MultiplyAccumulates(const Node& node) const override {
    return Shape{node.input(kExpertIndices).size(), 3, model_size_, hidden_size_}.NumElements();
  }

 private:
  static constexpr int64_t kTileSize = tuning::kExpertTileRouteCount;

  // One use of an expert by a token.
  struct Route {
    int64_t expert;
    // This indexes the routing weights and the expert indices.
    int64_t index;
  };

  absl::Status CheckWeights(Node& node, const CustomOptions& options) {
    TWITE_ASSIGN(const DataType type, ReadWeightType(options));
    const int inputs_per_projection = type == DataType::kFloat32 ? 1 : 2;
    expert_scales_input_ = kGateWeights + (3 * inputs_per_projection);
    // This also checks the number of inputs.
    TWITE_ASSIGN(rotation_,
                 HiddenRotation::Create(node, options, expert_scales_input_ + 1, hidden_size_));
    const ExpertWeights::Layout to_hidden = {type, hidden_size_, expert_count_, model_size_};
    const ExpertWeights::Layout from_hidden = {type, model_size_, expert_count_, hidden_size_};
    TWITE_ASSIGN(gate_, ExpertWeights::Create(node, kGateWeights, to_hidden, "gate_weight"));
    TWITE_ASSIGN(up_, ExpertWeights::Create(node, kGateWeights + inputs_per_projection, to_hidden,
                                            "ff1_weight"));
    TWITE_ASSIGN(down_, ExpertWeights::Create(node, kGateWeights + (2 * inputs_per_projection),
                                              from_hidden, "linear_weight"));
    const Tensor& expert_scales = node.input(expert_scales_input_);
    TWITE_TRY(RequireType(expert_scales, kHalfTypes | DataType::kFloat32, "per_expert_scale"));
    return RequireSize(expert_scales, expert_count_, "per_expert_scale");
  }

  // Adds the results of up to kTileSize routes, all to the same expert, to the output.
  void RunExpert(Node& node, absl::Span<const Route> routes) const {
    const int64_t expert = routes[0].expert;
    const int64_t route_count = std::ssize(routes);
    float* hidden = node.scratch(hidden_).data();
    std::array<int64_t, kTileSize> token_offsets = {};
    for (int64_t i = 0; i < route_count; ++i) {
      token_offsets[i] = routes[i].index / routes_per_token_ * model_size_;
    }
    for (int64_t unit = 0; unit < hidden_size_; ++unit) {
      const float* gate_row = gate_.ReadRow(node, expert, unit);
      const float* up_row = up_.ReadRow(node, expert, unit);
      for (int64_t i = 0; i < route_count; ++i) {
        const float* token = node.input(kTokens).data<float>() + token_offsets[i];
        hidden[(i * hidden_size_) + unit] =
            activation_.Apply(ComputeDotProduct(gate_row, token, model_size_),
                              ComputeDotProduct(up_row, token, model_size_));
      }
    }
    rotation_.Apply(node, hidden, route_count);

    const float expert_scale = GetFloatAt(node.input(expert_scales_input_), expert);
    const auto* routing_weights = node.input(kRoutingWeights).data<float>();
    for (int64_t channel = 0; channel < model_size_; ++channel) {
      const float* down_row = down_.ReadRow(node, expert, channel);
      for (int64_t i = 0; i < route_count; ++i) {
        node.output().data<float>()[token_offsets[i] + channel] +=
            ComputeDotProduct(down_row, hidden + (i * hidden_size_), hidden_size_) *
            (expert_scale * routing_weights[routes[i].index]);
      }
    }
  }

  int64_t expert_count_ = 0;
  int64_t routes_per_token_ = 0;
  int64_t model_size_ = 0;
  int64_t hidden_size_ = 0;
  int expert_scales_input_ = 0;
  ExpertWeights gate_;
  ExpertWeights up_;
  ExpertWeights down_;
  GatedActivation activation_;
  HiddenRotation rotation_;
  Scratch<Route> routes_;
  Scratch<float> hidden_;
};

}  // namespace

void RegisterMixtureOfExperts(Registry& registry) { registry.AddCustom<MixtureOfExperts>("moe"); }

}  // namespace twite
