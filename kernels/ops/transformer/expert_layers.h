// The layers of one expert in the custom operator `moe`.
#ifndef TWITE_KERNELS_OPS_TRANSFORMER_EXPERT_LAYERS_H_
#define TWITE_KERNELS_OPS_TRANSFORMER_EXPERT_LAYERS_H_

#include <cstdint>
#include <string_view>

#include "kernels/common/float_view.h"
#include "twite/custom_options.h"
#include "twite/operator.h"

namespace twite {

// The weights of one projection for all experts, stored as [outputs, experts, inputs].
// Integer weights have a tensor of scales with the same number of blocks for every row.
class ExpertWeights {
 public:
  struct Layout {
    // The type is float32, int8, int4 or int2. An int8 tensor may hold packed int4 or int2 weights.
    DataType type = DataType::kFloat32;
    int64_t output_count = 0;
    int64_t expert_count = 0;
    int64_t input_count = 0;
  };

  // Checks input `input_index` of the node and, for integer weights, the scales that follow it.
  static absl::StatusOr<ExpertWeights> Create(Node& node, int input_index, const Layout& layout,
                                              std::string_view name);

  // Returns the dequantized weights of `expert` for output channel `output`. They are valid until
  // the next call.
  const float* ReadRow(const Node& node, int64_t expert, int64_t output) const;

 private:
  absl::Status CheckQuantization(const Node& node);

  Layout layout_;
  int input_index_ = 0;
  bool is_packed_ = false;
  float zero_point_ = 0;
  Scratch<float> row_;
  Scratch<uint8_t> unpacked_row_;
};

// Combines the outputs of the gate and up projections into a hidden value.
class GatedActivation {
 public:
  static absl::StatusOr<GatedActivation> Create(const CustomOptions& options);

  float Apply(float gate, float up) const;

 private:
  enum class Kind : uint8_t { kGelu, kGeluTanh, kSilu, kSwigluOai };

  Kind kind_ = Kind::kGelu;
  // A cap of 0 disables capping.
  float gate_softcap_ = 0;
  float up_softcap_ = 0;
  float swiglu_alpha_ = 0;
  float swiglu_limit_ = 0;
};

// An optional linear map of the hidden vector, which is seen as a matrix of blocks. The square
// matrix q2 mixes the values within each block, and then the optional q1 mixes the blocks.
class HiddenRotation {
 public:
  // The matrices are the inputs of the node from `first_input` on, in the order that `options`
  // give.
  static absl::StatusOr<HiddenRotation> Create(Node& node, const CustomOptions& options,
                                               int first_input, int64_t hidden_size);

  // Rotates `vector_count` consecutive hidden vectors in place.
  void Apply(const Node& node, float* vectors, int64_t vector_count) const;

 private:
  int q1_input_ = -1;
  int q2_input_ = -1;
  FloatView q1_;
  FloatView q2_;
  Scratch<float> mixed_blocks_;
};

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_TRANSFORMER_EXPERT_LAYERS_H_
