#ifndef TWITE_TESTS_GENERATORS_RANDOM_GRAPH_H_
#define TWITE_TESTS_GENERATORS_RANDOM_GRAPH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tests/generators/random_generator.h"
#include "twite/model_builder.h"

namespace twite::test {

struct GraphOptions {
  // The approximate maximum element count of a tensor.
  int64_t elements = 2000;
  // If true, float32 inputs contain a few NaNs, infinities and signed zeros.
  bool special_values = false;
  // If true, the scales of quantized activations span many orders of magnitude, and some biases are
  // near the limits of int32.
  bool extreme_scales = false;
};

// The parameters of a 2D convolution or pooling node.
struct Layer {
  struct Axis {
    int64_t size = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
  };

  BuiltinOperator op = BuiltinOperator_CONV_2D;
  int64_t output_channels = 0;  // Zero selects the input's channel count.
  Axis height;
  Axis width;
  int64_t groups = 1;
  bool same_padding = true;
  std::string activation = "NONE";
  // If true, a float32 input gets int8 or int4 weights (dynamic-range quantization), and an int8 or
  // int16 input sometimes gets int4 weights instead of int8.
  bool use_alternative_weight_type = false;
};

// A ModelBuilder with a random generator. Weights and scales keep the dequantized values near 1 at
// every node, so that quantized tensors use their full range and rounding errors do not grow.
class RandomGraph : public ModelBuilder, public RandomGenerator {
 public:
  RandomGraph(uint64_t seed, const GraphOptions& options,
              absl::Span<const uint8_t> fuzzer_bytes = {});

  int64_t elements() const { return options_.elements; }
  bool has_special_values() const { return options_.special_values; }
  TestTensor GetTensor(int index) const { return tensors()[index].Const(false).Named(""); }
  Shape GetShape(int index) const { return tensors()[index].shape(); }
  DataType GetType(int index) const { return tensors()[index].type(); }

  // The factor by which the outputs may exceed the tolerance of a single kernel.
  double tolerance_scale() const { return tolerance_scale_; }
  void set_tolerance_scale(double tolerance_scale) { tolerance_scale_ = tolerance_scale; }

  // Returns a shape with `rank` axes and at most `max_elements` elements.
  Shape GenerateShape(int64_t rank, int64_t max_elements);
  Shape GenerateShape(int64_t rank) { return GenerateShape(rank, elements()); }
  // Returns a shape that broadcasts to `shape`.
  Shape GenerateBroadcastableShape(const Shape& shape);
  int GenerateAxis(const Shape& shape);
  Shape GenerateImageShape(int64_t channels);
  int64_t GenerateChannelCount();
  DataType GenerateActivationType();
  std::string GenerateFusedActivation();
  // Returns a tensor of `type`, with random quantization if `type` is an 8- or 16-bit integer.
  TestTensor GenerateTensor(DataType type, const Shape& shape = {});
  // Returns a tensor of `shape` with the type and quantization of tensor `index`.
  TestTensor MakeTensorLike(int index, const Shape& shape = {}) const;

  // Adds a graph input. Returns its index, or that of a reversed copy, which is an intermediate
  // tensor that a kernel may overwrite in place.
  int AddInput(const TestTensor& tensor);
  // Adds `tensor` either as a constant or with AddInput().
  int AddOperand(const TestTensor& tensor);
  int AddInt32Vector(const Shape& values);
  int AddInt32Scalar(int64_t value);
  // Appends tensor `index` to the graph's outputs, unless it is already one of them.
  void AddOutput(int index);

  // Returns {weights, bias} for a layer that accumulates `reduction_size` products with elements of
  // `input`. See Layer for `use_alternative_weight_type`.
  std::vector<TestTensor> GenerateWeightsAndBias(const TestTensor& input, const Shape& shape,
                                                 int channel_axis, int64_t reduction_size,
                                                 bool use_alternative_weight_type);
  int AddLayer(int input, const Layer& layer);

  // Returns a description of the graph with one node per line.
  std::string ToString() const;

 private:
  TestTensor InsertSpecialValues(const TestTensor& tensor);

  GraphOptions options_;
  double tolerance_scale_ = 1;
};

}  // namespace twite::test

#endif  // TWITE_TESTS_GENERATORS_RANDOM_GRAPH_H_
