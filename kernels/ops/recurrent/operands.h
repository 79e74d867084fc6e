// Checks and readers for the weights, biases and states of the recurrent operators. `input_index`
// selects an input of the node, and `description` names that input in error messages.
#ifndef TWITE_KERNELS_OPS_RECURRENT_OPERANDS_H_
#define TWITE_KERNELS_OPS_RECURRENT_OPERANDS_H_

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "twite/operator.h"

namespace twite {

// This index marks an input that an operator does not have. Adding a small offset to it gives
// another absent input.
inline constexpr int kAbsentInput = 1024;

inline bool HasInput(const Node& node, int input_index) {
  return node.optional_input(input_index) != nullptr;
}

// Requires a float or quantized input of rank `rank`.
absl::Status RequireOperand(const Node& node, int input_index, int rank,
                            std::string_view description);

// Requires a float or quantized input of shape `shape`.
absl::Status RequireWeights(const Node& node, int input_index, const Shape& shape,
                            std::string_view description);

// Requires a float or quantized input with `batch_size` * `state_size` elements, in any shape.
absl::Status RequireState(const Node& node, int input_index, int64_t batch_size, int64_t state_size,
                          std::string_view description);

// Dequantizes consecutive weights, from element `start` on, to `values`.
void LoadWeights(const Node& node, int input_index, int64_t start, absl::Span<float> values);

// Returns the scale of a tensor with per-tensor quantization, and 0 for any other tensor.
float GetPerTensorScale(const Tensor& tensor);

// An optional bias vector. An absent bias reads as zeros.
class Bias {
 public:
  // Checks that the bias has `size` elements. Unless `product_scale` is 0, it replaces the scale of
  // an int32 or int64 bias.
  absl::Status Check(const Node& node, int input_index, int64_t size, float product_scale,
                     std::string_view description);

  // Fills `values`, whose size is a multiple of the bias's size, with dequantized copies of it.
  void Load(const Node& node, absl::Span<float> values) const;

 private:
  int input_index_ = kAbsentInput;
  // This is 0 if the bias uses its own quantization parameters.
  float scale_ = 0;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_RECURRENT_OPERANDS_H_
