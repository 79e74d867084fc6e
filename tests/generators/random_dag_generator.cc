#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/common/checks.h"
#include "tests/generators/data_movement_nodes.h"
#include "tests/generators/generators.h"

namespace twite::test {
namespace {

using absl::StrCat;

class RandomDagGenerator {
 public:
  explicit RandomDagGenerator(RandomGraph& g) : g_(g), is_float_(!g.Bernoulli(1, 5)) {}

  void Generate() {
    // Equal axis sizes make more pairs of tensors compatible.
    const int64_t channels = g_.Pick({1, 3, 4, 8, 16, 20});
    const auto side = static_cast<int64_t>(std::sqrt(g_.elements() / channels / 2)) + 1;
    const Shape shape = {g_.Bernoulli(1, 5) ? 2 : 1, g_.Bernoulli(1, 6) ? 1 : side, side, channels};
    const TestTensor tensor =
        g_.GenerateTensor(is_float_ ? DataType::kFloat32 : DataType::kInt8, shape);
    for (int64_t i = g_.UniformInt(1, 2); i > 0; --i) values_.push_back(g_.AddInput(tensor));
    for (int64_t i = g_.UniformInt(3, 16); i > 0; --i) {
      const int x = g_.Bernoulli(1, 4) ? g_.Pick(values_) : values_.back();
      if (x != values_.back() && !g_.Bernoulli(1, 4)) g_.AddOutput(values_.back());
      values_.push_back(is_float_ && !g_.Bernoulli(1, 3) ? AddComputation(x) : AddDataMovement(x));
      if (g_.Bernoulli(1, 12)) g_.AddOutput(values_.back());
    }
    g_.AddOutput(values_.back());
    // An int8 graph contains only data movement, so its results must be exact.
    g_.set_tolerance_scale(is_float_ ? 30 : 0);
  }

 private:
  // Returns a random earlier tensor whose shape satisfies `matches`, or `x` if there is none.
  template <typename Predicate>
  int PickMatchingValue(int x, Predicate matches) {
    std::vector<int> candidates;
    for (const int value : values_) {
      if (value != x && matches(g_.GetShape(value))) candidates.push_back(value);
    }
    return candidates.empty() ? x : g_.Pick(candidates);
  }

  int AddDataMovement(int x) {
    const Shape shape = g_.GetShape(x);
    const bool may_grow = shape.NumElements() <= g_.elements();
    switch (g_.UniformInt(0, may_grow ? 9 : 5)) {
      case 0:
        return AddTranspose(g_, x, GeneratePermutation(g_, shape.rank()));
      case 1:
        if (shape.rank() != 4) return AddDataMovement(x);
        return AddTranspose(g_, x, g_.Bernoulli(1, 2) ? Shape{0, 3, 1, 2} : Shape{0, 2, 3, 1});
      case 2:
        return AddReshape(g_, x, GenerateReshapeTarget(g_, shape));
      case 3:
        return AddReshapeToExistingShape(x);
      case 4:
        return AddSlice(x);
      case 5:
        return AddSplit(x);
      case 6:
      case 7:
        return AddPad(x);
      default:
        return AddConcatenation(x);
    }
  }

  int AddReshapeToExistingShape(int x) {
    const int64_t size = g_.GetShape(x).NumElements();
    const Shape shape = g_.GetShape(
        PickMatchingValue(x, [&](const Shape& other) { return other.NumElements() == size; }));
    if (!g_.Bernoulli(1, 6)) return AddReshape(g_, x, shape);
    // If the shape operand is a graph input, every dependent tensor has a dynamic shape.
    const int sizes = g_.Add(I32({shape.rank()}, std::vector(shape.begin(), shape.end())));
    return AddMovementNode(g_, BuiltinOperator_RESHAPE, {x, sizes}, shape);
  }

  int AddSlice(int x) {
    Shape sizes = g_.GetShape(x);
    Shape starts = Shape::Filled(sizes.rank(), 0);
    const int axis = g_.GenerateAxis(sizes);
    starts[axis] = g_.UniformInt(0, sizes[axis] / 2);
    sizes[axis] = g_.UniformInt(1, sizes[axis] - starts[axis]);
    return AddMovementNode(g_, BuiltinOperator_SLICE,
                           {x, g_.AddInt32Vector(starts), g_.AddInt32Vector(sizes)}, sizes);
  }

  int AddSplit(int x) {
    Shape half = g_.GetShape(x);
    const int axis = g_.GenerateAxis(half);
    if (half[axis] % 2 != 0) return AddDataMovement(x);
    half[axis] /= 2;
    const std::vector<int> halves = g_.MultiOp(
        BuiltinOperator_SPLIT, {g_.AddInt32Scalar(axis), x},
        {g_.MakeTensorLike(x, half), g_.MakeTensorLike(x, half)}, "SplitOptions {num_splits: 2}");
    values_.push_back(halves[0]);
    return halves[1];
  }

  int AddPad(int x) {
    Shape shape = g_.GetShape(x);
    std::vector<int64_t> paddings;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const bool is_padded = (axis > 0 && axis + 1 < shape.rank()) || g_.Bernoulli(1, 8);
      for (int side = 0; side < 2; ++side)
        shape[axis] += paddings.emplace_back(is_padded ? g_.UniformInt(0, 1) : 0);
    }
    return AddMovementNode(g_, BuiltinOperator_PAD,
                           {x, g_.Add(I32({shape.rank(), 2}, paddings).Const())}, shape);
  }

  int AddConcatenation(int x) {
    Shape shape = g_.GetShape(x);
    // Concatenation along an outer axis lets the inputs alias sub-buffers of the output.
    const int axis = g_.Bernoulli(1, 2) ? std::min<int>(g_.UniformInt(0, 1), shape.rank() - 1)
                                        : g_.GenerateAxis(shape);
    const auto is_compatible = [&](Shape other) {
      if (other.rank() == shape.rank()) other[axis] = shape[axis];
      return other == shape;
    };
    std::vector<int> inputs = {x};
    for (int64_t i = g_.UniformInt(1, 2); i > 0; --i) {
      inputs.push_back(PickMatchingValue(x, is_compatible));
      shape[axis] += g_.GetShape(inputs.back())[axis];
    }
    g_.Shuffle(inputs);
    return g_.Op(BuiltinOperator_CONCATENATION, inputs, g_.MakeTensorLike(x, shape),
                 StrCat("ConcatenationOptions {axis: ", axis, "}"));
  }

  int AddComputation(int x) {
    const Shape shape = g_.GetShape(x);
    switch (g_.UniformInt(0, 11)) {
      case 0:
      case 1:
        return AddMovementNode(
            g_,
            g_.Pick({BuiltinOperator_RELU, BuiltinOperator_RELU6, BuiltinOperator_TANH,
                     BuiltinOperator_LOGISTIC, BuiltinOperator_HARD_SWISH,
                     BuiltinOperator_LEAKY_RELU, BuiltinOperator_NEG}),
            {x}, shape);
      case 2:
        return g_.Op(BuiltinOperator_SOFTMAX, {x}, F32(shape), "SoftmaxOptions {beta: 1}");
      case 3:
        return AddMean(x);
      case 4:
        return AddMatMul(x);
      case 5:
      case 6:
      case 7:
        return shape.rank() == 4 && shape[3] <= 200 ? AddConvolutionOrPool(x) : AddComputation(x);
      default:
        return AddBinary(x);
    }
  }

  int AddMean(int x) {
    Shape shape = g_.GetShape(x);
    const int axis = g_.Bernoulli(1, 2) ? shape.rank() - 1 : g_.GenerateAxis(shape);
    shape[axis] = 1;
    return g_.Op(BuiltinOperator_MEAN, {x, g_.AddInt32Vector({axis})}, F32(shape),
                 "ReducerOptions {keep_dims: true}");
  }

  int AddMatMul(int x) {
    Shape shape = g_.GetShape(x);
    const int64_t depth = shape.back();
    if (shape.rank() < 2 || depth < 3 || depth > 200) return AddComputation(x);
    if (shape[shape.rank() - 2] <= 2 * depth && g_.Bernoulli(1, 2)) {
      const int y = PickMatchingValue(x, [&](const Shape& other) { return other == shape; });
      shape.back() = shape[shape.rank() - 2];
      return AddSigmoid(g_.Op(BuiltinOperator_BATCH_MATMUL, {x, y}, F32(shape),
                              "BatchMatMulOptions {adj_y: true}"));
    }
    shape.back() = g_.Bernoulli(1, 2) ? depth : g_.LogUniformInt(2 * depth);
    const std::vector<TestTensor> filter =
        g_.GenerateWeightsAndBias(F32(), {shape.back(), depth}, 0, depth, false);
    return g_.Op(BuiltinOperator_FULLY_CONNECTED, {x, g_.Add(filter[0]), g_.Add(filter[1])},
                 F32(shape), "FullyConnectedOptions {keep_num_dims: true}");
  }

  int AddConvolutionOrPool(int x) {
    const Shape shape = g_.GetShape(x);
    const Layer::Axis axis = {g_.Pick({1, 1, 3}), g_.Bernoulli(1, 6) ? 2 : 1};
    Layer layer = {.op = g_.Pick({BuiltinOperator_CONV_2D, BuiltinOperator_CONV_2D,
                                  BuiltinOperator_DEPTHWISE_CONV_2D, BuiltinOperator_MAX_POOL_2D}),
                   .height = axis,
                   .width = axis,
                   .same_padding = std::min(shape[1], shape[2]) < axis.size || !g_.Bernoulli(1, 3),
                   .activation = g_.GenerateFusedActivation()};
    if (layer.op != BuiltinOperator_MAX_POOL_2D && g_.Bernoulli(1, 4))
      layer.output_channels = 2 * shape[3];
    return g_.AddLayer(x, layer);
  }

  int AddBinary(int x) {
    const Shape shape = g_.GetShape(x);
    const auto broadcasts = [&](const Shape& other) {
      const Shape common = BroadcastShapes(shape, other).value_or(Shape());
      return common == shape || common == other;
    };
    int y = g_.Bernoulli(1, 3)
                ? g_.Add(F32(g_.Bernoulli(1, 2) ? Shape{shape.back()}
                                                : g_.GenerateBroadcastableShape(shape))
                             .Const())
                : PickMatchingValue(x, broadcasts);
    const Shape result = *BroadcastShapes(shape, g_.GetShape(y));
    if (g_.Bernoulli(1, 6))
      y = AddMovementNode(g_, BuiltinOperator_BROADCAST_TO, {y, g_.AddInt32Vector(result)}, result);
    if (g_.Bernoulli(1, 2)) std::swap(x, y);
    const BuiltinOperator op =
        g_.Pick({BuiltinOperator_ADD, BuiltinOperator_ADD, BuiltinOperator_SUB, BuiltinOperator_MUL,
                 BuiltinOperator_MAXIMUM});
    const int combined = g_.Op(op, {x, y}, F32(result));
    return op == BuiltinOperator_MUL && ++mul_count_ > 2 ? AddSigmoid(combined) : combined;
  }

  // Bounds `x`, because repeated products would grow along with their rounding errors.
  int AddSigmoid(int x) {
    return AddMovementNode(g_, BuiltinOperator_LOGISTIC, {x}, g_.GetShape(x));
  }

  RandomGraph& g_;
  bool is_float_;
  std::vector<int> values_;
  int mul_count_ = 0;
};

}  // namespace

void GenerateRandomDag(RandomGraph& g) { RandomDagGenerator(g).Generate(); }

}  // namespace twite::test
