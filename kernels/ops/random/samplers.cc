// Operators that sample from a distribution. With a seed, they produce the same numbers as
// TensorFlow and LiteRT, and each run continues the sequence. If `seed` and `seed2` are both 0, the
// seeds come from std::random_device.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

#include "interpreter/graph/graph.h"
#include "kernels/common/checks.h"
#include "kernels/common/clamp.h"
#include "kernels/common/float_view.h"
#include "kernels/common/options.h"
#include "kernels/ops/random/counter_based_prng.h"
#include "kernels/ops/random/register.h"

namespace twite {
namespace {

constexpr TypeSet kSampleTypes = kHalfTypes | DataType::kFloat32;

using Block = std::array<uint32_t, 4>;

// A view of a generator's state, which the entry point stores so that it outlives the node.
class Generator {
 public:
  // Seeds the node's generator on first use. A dynamic node's later checks continue the sequence.
  absl::Status Open(const Node& node) {
    const Graph& graph = node.graph();
    state_ =
        &graph.entry_state().random_generators[{graph.subgraph_index(), node.output().index()}];
    if (state_->data() != nullptr) return absl::OkStatus();
    TWITE_ASSIGN(*state_, Tensor::Zeros(DataType::kUInt64, {EntryState::kGeneratorWordCount}));
    const auto& options = GetBuiltinOptions<schema::RandomOptions>(node);
    auto* words = state_->data<uint64_t>();
    words[kKey] = options.seed();
    words[kStream] = options.seed2();
    if (words[kKey] != 0 || words[kStream] != 0) return absl::OkStatus();
    std::random_device device;
    std::uniform_int_distribution<uint64_t> seed_distribution(1);
    words[kKey] = seed_distribution(device);
    words[kStream] = seed_distribution(device);
    return absl::OkStatus();
  }

  // Returns the block at `offset` after the current counter.
  Block GenerateBlock(uint64_t offset) const {
    const auto* words = state_->data<uint64_t>();
    return GeneratePhiloxBlock(words[kKey], words[kCounter] + offset, words[kStream]);
  }
  void Advance(uint64_t block_count) { state_->data<uint64_t>()[kCounter] += block_count; }

 private:
  enum Word { kKey, kStream, kCounter };

  Tensor* state_ = nullptr;
};

// Converts the low `bit_count` bits of `bits` to a number in [0, 1).
double ConvertToUnitInterval(uint64_t bits, int bit_count) {
  const uint64_t one = uint64_t{1} << bit_count;
  return static_cast<double>(bits & (one - 1)) / static_cast<double>(one);
}

// Returns a uniform sample in [0, 1). It has only as many random bits as the mantissa of `type`, so
// conversion to that type cannot round it up to 1.
float SampleUniform(uint32_t word, DataType type = DataType::kFloat32) {
  if (type == DataType::kFloat32) return static_cast<float>(ConvertToUnitInterval(word, 23));
  return static_cast<float>(ConvertToUnitInterval(word, type == DataType::kFloat16 ? 10 : 7));
}

std::array<float, 4> SampleUniformBlock(const Block& block, DataType type) {
  return {SampleUniform(block[0], type), SampleUniform(block[1], type),
          SampleUniform(block[2], type), SampleUniform(block[3], type)};
}

// Applies the Box-Muller transform to each pair of words in `block`.
std::array<float, 4> SampleNormalBlock(const Block& block, DataType /*type*/) {
  std::array<float, 4> samples;
  for (size_t i = 0; i < block.size(); i += 2) {
    const float radius = std::sqrt(-2 * std::log(std::max(SampleUniform(block[i]), 1e-7F)));
    const auto angle = static_cast<float>(2 * std::numbers::pi * SampleUniform(block[i + 1]));
    samples[i] = radius * std::sin(angle);
    samples[i + 1] = radius * std::cos(angle);
  }
  return samples;
}

// Fills the output, whose shape is input 0, with independent samples.
template <std::array<float, 4> (*kSampleBlock)(const Block&, DataType)>
class RandomFill final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .types = kIndexTypes, .shape_inputs = {0}, .stateful = true};

  absl::Status Check(Node& node) override {
    TWITE_TRY(generator_.Open(node));
    TWITE_TRY(RequireRank(node.input(0), 1, "the shape"));
    TWITE_TRY(RequireType(node.output(), kSampleTypes, "the output"));
    TWITE_ASSIGN(const Shape shape, ReadIntegers(node.input(0), "the shape"));
    return node.SetOutput(0, node.output().type(), shape);
  }

  absl::Status Run(Node& node) override {
    Tensor& output = node.output();
    for (int64_t offset = 0; offset < output.size(); offset += std::tuple_size_v<Block>) {
      const std::array<float, 4> samples = kSampleBlock(generator_.GenerateBlock(0), output.type());
      generator_.Advance(1);
      QuantizeFromFloat(absl::MakeSpan(samples).subspan(0, output.size() - offset), output, offset);
    }
    return absl::OkStatus();
  }

 private:
  Generator generator_;
};

// Samples class indices, [batch, samples], from logits of [batch, classes]. A class whose logit is
// not finite is never sampled. A row without a finite logit produces the number of classes.
class Multinomial final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 2, .types = kSampleTypes, .shape_inputs = {1}, .stateful = true};

  absl::Status Check(Node& node) override {
    TWITE_TRY(generator_.Open(node));
    const Tensor& logits = node.input(0);
    TWITE_TRY(RequireRank(logits, 2, "the logits tensor"));
    TWITE_REQUIRE(logits.dim(1) > 0, "the logits have shape ", logits.shape(),
                  ", with no classes to sample from");
    TWITE_TRY(RequireType(node.output(), kIndexTypes, "the output"));
    TWITE_ASSIGN(const int64_t sample_count, ReadInteger(node.input(1), "the number of samples"));
    TWITE_REQUIRE(sample_count >= 0, "the number of samples is ", sample_count,
                  ", but should be 0 or more");
    logits_ = FloatView(node, logits);
    cumulative_sums_ = node.Reserve<double>(std::min(logits.dim(1), logits.size()));
    return node.SetOutput(0, node.output().type(), {logits.dim(0), sample_count});
  }

  absl::Status Run(Node& node) override {
    Tensor& output = node.output();
    const int64_t sample_count = output.dim(1);
    const absl::Span<const float> logits = logits_.Read(node, node.input(0));
    const absl::Span<double> cumulative_sums = node.scratch(cumulative_sums_);
    Block block = {};
    for (int64_t i = 0; i < output.size(); ++i) {
      if (i % sample_count == 0) {
        ComputeCumulativeSums(
            logits.subspan(i / sample_count * cumulative_sums.size(), cumulative_sums.size()),
            cumulative_sums);
      }
      if (i % 2 == 0) block = generator_.GenerateBlock(i / 2);
      const uint32_t* words = &block[i % 2 * 2];
      const double threshold =
          ConvertToUnitInterval((uint64_t{words[0]} << 32) | words[1], 52) * cumulative_sums.back();
      SetIntegerAt(output, i,
                   std::upper_bound(cumulative_sums.begin(), cumulative_sums.end(), threshold) -
                       cumulative_sums.begin());
    }
    // TensorFlow reserves this many blocks for each run, and uses only the first ones.
    generator_.Advance(output.dim(0) * ((sample_count + 3) / 4 * 4) * 512);
    return absl::OkStatus();
  }

 private:
  // Writes the cumulative sums of the unnormalized class probabilities to `cumulative_sums`.
  static void ComputeCumulativeSums(absl::Span<const float> logits,
                                    absl::Span<double> cumulative_sums) {
    double max_logit = -Clamp::kInfinity;
    for (const double logit : logits) {
      if (std::isfinite(logit)) max_logit = std::max(max_logit, logit);
    }
    double total = 0;
    for (size_t i = 0; i < logits.size(); ++i) {
      if (std::isfinite(logits[i])) total += std::exp(logits[i] - max_logit);
      cumulative_sums[i] = total;
    }
  }

  Generator generator_;
  FloatView logits_;
  Scratch<double> cumulative_sums_;
};

}  // namespace

void RegisterSamplers(Registry& registry) {
  registry.Add<Multinomial>(schema::BuiltinOperator_MULTINOMIAL);
  registry.Add<RandomFill<SampleNormalBlock>>(schema::BuiltinOperator_RANDOM_STANDARD_NORMAL);
  registry.Add<RandomFill<SampleUniformBlock>>(schema::BuiltinOperator_RANDOM_UNIFORM);
}

}  // namespace twite
