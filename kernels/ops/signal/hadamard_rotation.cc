#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/signal/register.h"
#include "twite/custom_options.h"

namespace twite {
namespace {

// Multiplies each block of `hadamard_size` elements by a fixed vector of signs, and then by the
// orthonormal Hadamard matrix.
class HadamardRotation final : public FloatComputeOperator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kFloatComputeTypes, .pure = true};

 private:
  absl::StatusOr<Shape> InferOutputShape(Node& node) override {
    const Tensor& input = node.input(0);
    TWITE_TRY(RequireMinRank(input, 1, "the input"));
    TWITE_ASSIGN(const CustomOptions options, CustomOptions::Of(node));
    TWITE_ASSIGN(block_size_, options.Integer("hadamard_size", 1));
    TWITE_REQUIRE(
        std::has_single_bit(static_cast<uint64_t>(block_size_)) && input.dim(-1) % block_size_ == 0,
        "hadamard_size is ", block_size_, ", but should be a power of two that divides ",
        input.dim(-1));
    TWITE_ASSIGN(const std::vector<float> signs, options.Reals("random_binary_vector"));
    TWITE_REQUIRE(signs.empty() || std::ssize(signs) >= block_size_, "random_binary_vector has ",
                  signs.size(), " elements, but should have 0 or at least hadamard_size ",
                  block_size_);
    if (!signs.empty()) {
      TWITE_TRY(signs_.Reserve(block_size_ * sizeof(float)));
      std::copy_n(signs.begin(), block_size_, signs_.data<float>());
    }
    return input.shape();
  }

  void Compute(const Node& /*node*/, absl::Span<const float> input,
               absl::Span<float> output) const override {
    const float scale = 1 / std::sqrt(static_cast<float>(block_size_));
    const auto* signs = signs_.data<float>();
    for (int64_t start = 0; start < std::ssize(input); start += block_size_) {
      float* block = &output[start];
      for (int64_t i = 0; i < block_size_; ++i) {
        block[i] = input[start + i] * (signs == nullptr ? scale : signs[i] * scale);
      }
      TransformBlock(block);
    }
  }

  // Applies the fast Walsh-Hadamard transform to `block` in place.
  void TransformBlock(float* block) const {
    for (int64_t half = 1; half < block_size_; half *= 2) {
      for (float* pair = block; pair != block + block_size_; pair += 2 * half) {
        for (int64_t i = 0; i < half; ++i) {
          const float first = pair[i];
          const float second = pair[i + half];
          pair[i] = first + second;
          pair[i + half] = first - second;
        }
      }
    }
  }

  int64_t block_size_ = 0;
  // This is empty if every sign is 1.
  Memory signs_;
};

}  // namespace

void RegisterHadamardRotation(Registry& registry) {
  registry.AddCustom<HadamardRotation>("aeq.hadamard_rotation");
}

}  // namespace twite
