// SVDF: a filter over features and time, which is factored into `rank` pairs of a feature filter
// and a time filter for each unit.
#include <algorithm>
#include <cstdint>

#include "kernels/common/elements.h"
#include "kernels/common/float_view.h"
#include "kernels/common/options.h"
#include "kernels/ops/recurrent/activation.h"
#include "kernels/ops/recurrent/cell_primitives.h"
#include "kernels/ops/recurrent/operands.h"
#include "kernels/ops/recurrent/register.h"
#include "kernels/ops/recurrent/weight_matrix.h"

namespace twite {
namespace {

class Svdf final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 5,
                                         .types = kFloatComputeTypes,
                                         .optional_inputs = {3},
                                         .state_inputs = {4},
                                         .stateful = true};

  absl::Status Check(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::SVDFOptions>(node);
    TWITE_ASSIGN(activation_, RecurrentActivation::Create(options.fused_activation_function()));
    TWITE_TRY(CheckOperands(node));
    const int64_t batch_size = node.input(kInput).dim(0);
    const Tensor& time_weights = node.input(kTimeWeights);
    const int64_t filter_count = time_weights.dim(0);
    TWITE_REQUIRE(options.rank() > 0 && filter_count % options.rank() == 0, "the rank is ",
                  options.rank(), ", but should divide the ", filter_count, " filters");
    const int64_t unit_count = filter_count / options.rank();
    const float product_scale =
        GetPerTensorScale(node.input(kState)) * GetPerTensorScale(time_weights);
    TWITE_TRY(bias_.Check(node, kBias, unit_count, product_scale, "the bias"));
    TWITE_TRY(node.SetOutput(0, node.input(kInput).type(), {batch_size, unit_count}));

    feature_weights_ = WeightMatrix(node, {kFeatureWeights});
    features_ = node.Reserve<float>(batch_size * filter_count);
    time_weights_ = node.Reserve<float>(time_weights.size());
    state_ = FloatView(node, node.input(kState));
    output_ = FloatView(node, node.output());
    return RequireFloatOrQuantized(node.output(), "the output");
  }

  absl::Status Run(Node& node) override {
    if (node.output().size() == 0) return absl::OkStatus();
    UpdateState(node);
    output_.Write(node, node.output(), [&](absl::Span<float> output) {
      bias_.Load(node, output);
      ApplyTimeFilters(node, output);
      activation_.Apply(output);
    });
    return absl::OkStatus();
  }

  uint64_t MultiplyAccumulates(const Node& node) const override {
    const uint64_t weight_count =
        feature_weights_.CountWeights(node) + node.input(kTimeWeights).size();
    return weight_count * node.input(kInput).dim(0);
  }

 private:
  enum Input : uint8_t { kInput, kFeatureWeights, kTimeWeights, kBias, kState };

  static absl::Status CheckOperands(const Node& node) {
    TWITE_TRY(RequireOperand(node, kInput, 2, "the input"));
    TWITE_TRY(RequireOperand(node, kTimeWeights, 2, "time weights"));
    const Tensor& input = node.input(kInput);
    const Tensor& time_weights = node.input(kTimeWeights);
    TWITE_REQUIRE(time_weights.dim(1) > 0, "the time weights have shape ", time_weights.shape(),
                  ", but their memory size should be positive");
    TWITE_TRY(RequireWeights(node, kFeatureWeights, {time_weights.dim(0), input.dim(1)},
                             "feature weights"));
    return RequireState(node, kState, input.dim(0), time_weights.size(), "the state");
  }

  // Appends the new features to the state and drops the oldest ones. The state holds the recent
  // features of each filter, oldest first.
  void UpdateState(Node& node) const {
    const absl::Span<float> features = node.scratch(features_);
    std::fill(features.begin(), features.end(), 0.0F);
    feature_weights_.Accumulate(node, CellPrimitives(), node.input(kInput), features);
    Tensor& state = node.state(kState);
    const int64_t memory_size = node.input(kTimeWeights).dim(1);
    CopyElements(state, 1, state, 0, state.size() - 1);
    QuantizeFromFloat(features, state, memory_size - 1, memory_size);
  }

  // Adds the results of the time filters to `output`. The filters of a unit are adjacent, so its
  // sum is one dot product with a contiguous range of the state.
  void ApplyTimeFilters(const Node& node, absl::Span<float> output) const {
    const absl::Span<float> weights = node.scratch(time_weights_);
    LoadWeights(node, kTimeWeights, 0, weights);
    const float* state = state_.Read(node, node.input(kState)).data();
    const int64_t unit_count = node.output().dim(1);
    const int64_t unit_size = std::ssize(weights) / unit_count;
    for (int64_t i = 0; i < std::ssize(output); ++i) {
      output[i] +=
          ComputeFloatDot(state + (i * unit_size), &weights[i % unit_count * unit_size], unit_size);
    }
  }

  RecurrentActivation activation_;
  WeightMatrix feature_weights_;
  Bias bias_;
  Scratch<float> features_;
  Scratch<float> time_weights_;
  FloatView state_;
  FloatView output_;
};

}  // namespace

void RegisterSvdf(Registry& registry) { registry.Add<Svdf>(schema::BuiltinOperator_SVDF); }

}  // namespace twite
