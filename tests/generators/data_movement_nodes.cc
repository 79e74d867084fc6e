#include "tests/generators/data_movement_nodes.h"

#include <cstdint>
#include <numeric>
#include <vector>

namespace twite::test {

Shape GeneratePermutation(RandomGraph& g, int rank) {
  Shape permutation = Shape::Filled(rank, 0);
  std::iota(permutation.begin(), permutation.end(), 0);
  g.Shuffle(permutation);
  return permutation;
}

Shape InvertPermutation(const Shape& permutation) {
  Shape inverse = permutation;
  for (int axis = 0; axis < permutation.rank(); ++axis) inverse[permutation[axis]] = axis;
  return inverse;
}

Shape PermuteShape(const Shape& shape, Shape permutation) {
  for (int64_t& axis : permutation) axis = shape[axis];
  return permutation;
}

int AddMovementNode(RandomGraph& g, BuiltinOperator op, const std::vector<int>& inputs,
                    const Shape& shape) {
  const int result = g.Op(op, inputs, g.MakeTensorLike(inputs[0], shape));
  if (g.Bernoulli(1, 12)) g.AddOutput(result);
  return result;
}

int AddTranspose(RandomGraph& g, int x, const Shape& permutation) {
  return AddMovementNode(g, BuiltinOperator_TRANSPOSE, {x, g.AddInt32Vector(permutation)},
                         PermuteShape(g.GetShape(x), permutation));
}

int AddReshape(RandomGraph& g, int x, const Shape& shape) {
  return AddMovementNode(g, BuiltinOperator_RESHAPE, {x, g.AddInt32Vector(shape)}, shape);
}

Shape GenerateReshapeTarget(RandomGraph& g, const Shape& shape) {
  Shape result;
  int64_t remaining_elements = shape.NumElements();
  for (int64_t axis_count = g.UniformInt(0, 3); axis_count > 0; --axis_count) {
    result.push_back(std::gcd(remaining_elements, g.Bernoulli(1, 2)
                                                      ? shape[g.UniformInt(0, shape.rank() - 1)]
                                                      : g.UniformInt(2, 6)));
    remaining_elements /= result.back();
  }
  result.Insert(static_cast<int>(g.UniformInt(0, result.rank())), remaining_elements);
  return result;
}

}  // namespace twite::test
