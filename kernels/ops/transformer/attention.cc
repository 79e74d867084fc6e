// odml.scaled_dot_product_attention: softmax(cap(scale * query * key^T) + mask) * value.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "kernels/common/checks.h"
#include "kernels/ops/transformer/register.h"
#include "kernels/ops/transformer/vector_math.h"
#include "twite/custom_options.h"

namespace twite {
namespace {

// The query, key, value and output are [batch, sequence, heads, head size]. Consecutive query heads
// share a key or value head. The mask broadcasts to [batch, query heads, query length, key length].
class ScaledDotProductAttention final : public Operator {
  enum Input : uint8_t { kQuery, kKey, kValue, kMask };
  enum Axis : uint8_t { kBatch, kSequence, kHead, kChannel };

 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = {3, 4}, .types = DataType::kFloat32, .optional_inputs = {kMask}, .pure = true};

  absl::Status Check(Node& node) override {
    const Tensor& query = node.input(kQuery);
    const Tensor& key = node.input(kKey);
    const Tensor& value = node.input(kValue);
    TWITE_TRY(RequireRank(query, 4, "the query"));
    TWITE_TRY(CheckKeyOrValue(key, query, "the key"));
    TWITE_TRY(CheckKeyOrValue(value, query, "the value"));
    TWITE_REQUIRE(key.dim(kChannel) == query.dim(kChannel), "the key's head size is ",
                  key.dim(kChannel), ", but the query's is ", query.dim(kChannel));
    TWITE_REQUIRE(value.dim(kSequence) == key.dim(kSequence), "the value's sequence length is ",
                  value.dim(kSequence), ", but the key's is ", key.dim(kSequence));
    TWITE_TRY(ReadOptions(node));
    if (const Tensor* mask = node.optional_input(kMask)) {
      TWITE_TRY(CheckMask(
          *mask, {query.dim(kBatch), query.dim(kHead), query.dim(kSequence), key.dim(kSequence)}));
    }
    scaled_query_ = node.Reserve<float>(query.dim(kChannel));
    logits_ = node.Reserve<float>(key.dim(kSequence));
    Shape shape = query.shape();
    shape[kChannel] = value.dim(kChannel);
    return node.SetOutput(0, DataType::kFloat32, shape);
  }

  absl::Status Run(Node& node) override {
    const Tensor& query = node.input(kQuery);
    // With the positions innermost, the keys and values of a head stay in the cache.
    for (int64_t batch = 0; batch < query.dim(kBatch); ++batch) {
      for (int64_t head = 0; head < query.dim(kHead); ++head) {
        for (int64_t position = 0; position < query.dim(kSequence); ++position) {
          ComputeLogits(node, batch, head, position);
          AverageValues(node, batch, head, position);
        }
      }
    }
    return absl::OkStatus();
  }

  uint64_t MultiplyAccumulates(const Node& node) const override {
    return Shape{node.input(kQuery).size() + node.output().size(), node.input(kKey).dim(kSequence)}
        .NumElements();
  }

 private:
  static absl::Status CheckKeyOrValue(const Tensor& tensor, const Tensor& query,
                                      std::string_view name) {
    TWITE_TRY(RequireType(tensor, DataType::kFloat32, name));
    TWITE_TRY(RequireRank(tensor, 4, name));
    TWITE_REQUIRE(tensor.dim(kBatch) == query.dim(kBatch) || tensor.dim(kBatch) == 1, name,
                  " has batch size ", tensor.dim(kBatch), ", but should have 1 or the query's ",
                  query.dim(kBatch));
    TWITE_REQUIRE(tensor.dim(kHead) > 0 && query.dim(kHead) % tensor.dim(kHead) == 0, name, " has ",
                  tensor.dim(kHead), " heads, which does not divide the query's ",
                  query.dim(kHead));
    return absl::OkStatus();
  }

  absl::Status ReadOptions(const Node& node) {
    TWITE_ASSIGN(const CustomOptions options, CustomOptions::Of(node));
    const int64_t head_size = std::max<int64_t>(node.input(kQuery).dim(kChannel), 1);
    TWITE_ASSIGN(scale_, options.Real("scale", 1 / std::sqrt(head_size)));
    TWITE_REQUIRE(std::isfinite(scale_), "option 'scale' is ", scale_, ", but should be finite");
    if (!options.Contains("logit_cap")) return absl::OkStatus();
    TWITE_ASSIGN(logit_cap_, options.Real("logit_cap"));
    TWITE_REQUIRE(std::isfinite(*logit_cap_) && *logit_cap_ != 0, "option 'logit_cap' is ",
                  *logit_cap_, ", but should be finite and not 0");
    return absl::OkStatus();
  }

  absl::Status CheckMask(const Tensor& mask, const Shape& logits_shape) {
    TWITE_TRY(RequireType(mask, DataType::kFloat32, "the mask"));
    const absl::StatusOr<Shape> broadcast = BroadcastShapes(mask.shape(), logits_shape);
    TWITE_REQUIRE(broadcast.ok() && *broadcast == logits_shape, "the mask has shape ", mask.shape(),
                  ", which does not broadcast to ", logits_shape);
    Shape shape = mask.shape();
    while (shape.rank() < logits_shape.rank()) shape.Insert(0, 1);
    mask_strides_ = shape.Strides();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1) mask_strides_[axis] = 0;
    }
    return absl::OkStatus();
  }

  // Returns the offset of the vector in `tensor` for the query's `batch` and `head`, at sequence
  // index `position`.
  static int64_t GetOffset(const Node& node, const Tensor& tensor, int64_t batch, int64_t head,
                           int64_t position) {
    const int64_t heads_per_group = node.input(kQuery).dim(kHead) / tensor.dim(kHead);
    const int64_t token = (batch % tensor.dim(kBatch) * tensor.dim(kSequence)) + position;
    return ((token * tensor.dim(kHead)) + (head / heads_per_group)) * tensor.dim(kChannel);
  }

  static int64_t GetSequenceStride(const Tensor& tensor) {
    return tensor.dim(kHead) * tensor.dim(kChannel);
  }

  void ComputeLogits(const Node& node, int64_t batch, int64_t head, int64_t position) const {
    const Tensor& query = node.input(kQuery);
    const Tensor& key = node.input(kKey);
    const Tensor* mask = node.optional_input(kMask);
    const int64_t head_size = query.dim(kChannel);
    const float* query_vector = query.data<float>() + GetOffset(node, query, batch, head, position);
    float* scaled_query = node.scratch(scaled_query_).data();
    for (int64_t i = 0; i < head_size; ++i) scaled_query[i] = query_vector[i] * scale_;

    const absl::Span<float> logits = node.scratch(logits_);
    const int64_t key_offset = GetOffset(node, key, batch, head, 0);
    const int64_t key_stride = GetSequenceStride(key);
    for (int64_t i = 0; i < std::ssize(logits); ++i) {
      const float logit = ComputeDotProduct(
          scaled_query, key.data<float>() + key_offset + (i * key_stride), head_size);
      logits[i] = logit_cap_.has_value() ? ApplySoftCap(logit, *logit_cap_) : logit;
    }
    if (mask == nullptr) return;
    const int64_t mask_offset =
        (batch * mask_strides_[0]) + (head * mask_strides_[1]) + (position * mask_strides_[2]);
    for (int64_t i = 0; i < std::ssize(logits); ++i) {
      logits[i] += mask->data<float>()[mask_offset + (i * mask_strides_[3])];
    }
  }

  // Writes the average of the value vectors, weighted by the softmax of the logits.
  void AverageValues(Node& node, int64_t batch, int64_t head, int64_t position) const {
    const absl::Span<float> weights = node.scratch(logits_);
    float max_logit = -std::numeric_limits<float>::infinity();
    for (const float logit : weights) max_logit = std::max(max_logit, logit);
    double weight_sum = 0;
    for (float& weight : weights) {
      weight = std::exp(weight - max_logit);
      weight_sum += weight;
    }
    const auto normalizer = static_cast<float>(1 / weight_sum);

    const Tensor& value = node.input(kValue);
    const int64_t value_offset = GetOffset(node, value, batch, head, 0);
    const int64_t value_stride = GetSequenceStride(value);
    const int64_t head_size = value.dim(kChannel);
    float* output =
        node.output().data<float>() + GetOffset(node, node.output(), batch, head, position);
    std::fill_n(output, head_size, 0.0F);
    for (int64_t i = 0; i < std::ssize(weights); ++i) {
      AddScaledVector(weights[i] * normalizer,
                      value.data<float>() + value_offset + (i * value_stride), head_size, output);
    }
  }

  float scale_ = 1;
  std::optional<float> logit_cap_;
  // The stride is 0 along each axis that broadcasts.
  Shape mask_strides_;
  Scratch<float> scaled_query_;
  Scratch<float> logits_;
};

}  // namespace

void RegisterAttention(Registry& registry) {
  registry.AddCustom<ScaledDotProductAttention>("odml.scaled_dot_product_attention");
}

}  // namespace twite
