// Generators for the passes that eliminate copies.
#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/generators/data_movement_nodes.h"
#include "tests/generators/generators.h"

namespace twite::test {
namespace {

using enum DataType;

// Returns a tensor of `shape` that a chain of `copy_count` data movement nodes derives from an
// input.
int AddCopyChain(RandomGraph& g, DataType type, const Shape& shape, int64_t copy_count) {
  if (copy_count == 0) return g.AddInput(g.GenerateTensor(type, shape));
  const auto add_source = [&](const Shape& source) {
    return AddCopyChain(g, type, source, copy_count - 1);
  };
  switch (g.UniformInt(0, 7)) {
    case 0:
    case 1:
      return AddReshape(g, add_source(GenerateReshapeTarget(g, shape)), shape);
    case 2: {
      Shape source_shape = shape;
      Shape starts = Shape::Filled(shape.rank(), 0);
      Shape strides = Shape::Filled(shape.rank(), 1);
      const int64_t axis = g.UniformInt(0, shape.rank() - 1);
      starts[axis] = g.UniformInt(0, 2);
      strides[axis] = g.UniformInt(1, 2);
      Shape ends = shape;
      ends[axis] = starts[axis] + (shape[axis] * strides[axis]);
      source_shape[axis] = ends[axis] + g.UniformInt(0, 1);
      return AddMovementNode(g, BuiltinOperator_STRIDED_SLICE,
                             {add_source(source_shape), g.AddInt32Vector(starts),
                              g.AddInt32Vector(ends), g.AddInt32Vector(strides)},
                             shape);
    }
    case 3: {
      Shape source_shape = shape;
      source_shape[g.UniformInt(0, shape.rank() - 1)] = 1;
      return AddMovementNode(g, BuiltinOperator_BROADCAST_TO,
                             {add_source(source_shape), g.AddInt32Vector(shape)}, shape);
    }
    default: {
      const Shape permutation = GeneratePermutation(g, shape.rank());
      return AddTranspose(g, add_source(PermuteShape(shape, InvertPermutation(permutation))),
                          permutation);
    }
  }
}

Shape GenerateSmallShape(RandomGraph& g, int64_t rank) {
  Shape shape;
  while (shape.rank() < rank) shape.push_back(g.Pick({1, 2, 2, 3, 4, 4, 6}));
  return shape;
}

void GenerateChainOfCopies(RandomGraph& g) {
  const DataType type = g.Pick({kFloat32, kInt8, kInt64});
  g.AddOutput(AddCopyChain(g, type, GenerateSmallShape(g, g.UniformInt(2, 4)), g.UniformInt(2, 5)));
}

void GenerateBatchMatMulOfCopies(RandomGraph& g) {
  const Shape batch = GenerateSmallShape(g, g.UniformInt(0, 2));
  const int64_t depth = g.LogUniformInt(24);
  const auto add_operand = [&](bool has_depth_last) {
    Shape shape = g.Bernoulli(1, 4) ? g.GenerateBroadcastableShape(batch) : batch;
    const int64_t other = g.LogUniformInt(30);
    shape.Append(has_depth_last ? Shape{other, depth} : Shape{depth, other});
    return AddCopyChain(g, kFloat32, shape, g.UniformInt(1, 3));
  };
  const int adj_x = static_cast<int>(g.Bernoulli(1, 3));
  const int adj_y = static_cast<int>(g.Bernoulli(1, 2));
  g.AddOutput(g.Op(BuiltinOperator_BATCH_MATMUL, {add_operand(adj_x == 0), add_operand(adj_y == 1)},
                   F32(),
                   absl::StrCat("BatchMatMulOptions {adj_x: ", adj_x, ", adj_y: ", adj_y, "}")));
  g.set_tolerance_scale(4);
}

// Generates elementwise nodes between transposes, most of which cancel each other.
void GenerateChannelsFirst(RandomGraph& g) {
  const Shape shape = g.GenerateShape(g.UniformInt(2, 4));
  const Shape permutation = GeneratePermutation(g, shape.rank());
  const Shape transposed_shape = PermuteShape(shape, permutation);
  std::vector<int> values = {AddTranspose(g, g.AddInput(F32(shape)), permutation)};
  for (int64_t i = g.UniformInt(1, 6); i > 0; --i) {
    const int x = values.back();
    int y = g.Pick(values);
    if (g.Bernoulli(1, 3)) y = g.Add(F32(g.GenerateBroadcastableShape(transposed_shape)).Const());
    if (g.Bernoulli(1, 3)) {
      const int restored = AddTranspose(g, x, InvertPermutation(permutation));
      y = AddTranspose(g, g.Op(BuiltinOperator_SIN, {restored}, F32(shape)), permutation);
    }
    values.push_back(g.Bernoulli(1, 3)
                         ? AddMovementNode(g, BuiltinOperator_TANH, {x}, transposed_shape)
                         : AddMovementNode(g, g.Pick({BuiltinOperator_SUB, BuiltinOperator_PRELU}),
                                           {x, y}, transposed_shape));
  }
  g.AddOutput(AddTranspose(
      g, values.back(),
      g.Bernoulli(1, 6) ? GeneratePermutation(g, shape.rank()) : InvertPermutation(permutation)));
  g.set_tolerance_scale(static_cast<double>(g.nodes().size()));
}

void GenerateDilationByBatch(RandomGraph& g) {
  const Shape shape = {g.LogUniformInt(2), g.UniformInt(3, 20), g.UniformInt(3, 20),
                       g.LogUniformInt(20)};
  const Shape block = {g.UniformInt(1, 3), g.UniformInt(1, 3)};
  const int64_t size = g.UniformInt(1, 3);
  const bool same_padding = g.Bernoulli(1, 6);
  Shape batched = {shape[0] * block.NumElements(), 0, 0, shape[3]};
  Shape result = shape;
  std::vector<int64_t> padding;
  std::vector<int64_t> cropping;
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t padding_before = g.UniformInt(0, 3);
    const int64_t block_count =
        std::max((padding_before + shape[axis + 1]) / block[axis], size) + g.UniformInt(1, 2);
    padding.insert(padding.end(), {padding_before,
                                   (block_count * block[axis]) - shape[axis + 1] - padding_before});
    cropping.insert(cropping.end(),
                    {g.Bernoulli(1, 4) ? g.UniformInt(0, 1) : 0, g.UniformInt(0, block[axis] - 1)});
    batched[axis + 1] = block_count;
    result[axis + 1] = ((same_padding ? block_count : block_count - size + 1) * block[axis]) -
                       cropping[2 * axis] - cropping.back();
  }
  const auto add_pairs = [&](const std::vector<int64_t>& values) {
    return g.Add(I32({2, 2}, values).Const());
  };
  int x = g.AddInput(g.GenerateTensor(g.Pick({kFloat32, kInt8}), shape));
  x = AddMovementNode(g, BuiltinOperator_SPACE_TO_BATCH_ND,
                      {x, g.AddInt32Vector(block), add_pairs(padding)}, batched);
  x = g.AddLayer(x, {.op = g.Pick({BuiltinOperator_CONV_2D, BuiltinOperator_DEPTHWISE_CONV_2D}),
                     .height = {size},
                     .width = {size},
                     .same_padding = same_padding,
                     .activation = g.GenerateFusedActivation()});
  g.AddOutput(AddMovementNode(g, BuiltinOperator_BATCH_TO_SPACE_ND,
                              {x, g.AddInt32Vector(block), add_pairs(cropping)}, result));
}

// Generates nested concatenations whose inputs may be repeated, have other consumers, or be
// candidates for in-place execution.
void GenerateNestedConcatenations(RandomGraph& g) {
  const int64_t columns = g.LogUniformInt(20);
  std::vector<int> values = {g.AddInput(F32({g.LogUniformInt(6), columns}))};
  for (int64_t i = g.UniformInt(3, 12); i > 0; --i) {
    const int x = g.Bernoulli(1, 2) ? values.back() : g.Pick(values);
    const Shape shape = g.GetShape(x);
    if (g.Bernoulli(1, 2)) {
      values.push_back(
          AddMovementNode(g, g.Pick({BuiltinOperator_NEG, BuiltinOperator_ABS}), {x}, shape));
    } else if (g.Bernoulli(1, 4)) {
      values.push_back(AddReshape(g, AddReshape(g, x, GenerateReshapeTarget(g, shape)), shape));
    } else {
      std::vector<int> inputs = {x, g.Pick(values),
                                 g.AddOperand(F32({g.LogUniformInt(3), columns}))};
      g.Shuffle(inputs);
      Shape output_shape = {0, columns};
      for (const int input : inputs) output_shape[0] += g.GetShape(input)[0];
      values.push_back(AddMovementNode(g, BuiltinOperator_CONCATENATION, inputs, output_shape));
    }
  }
  g.AddOutput(values.back());
  g.AddOutput(g.Pick(values));
}

}  // namespace

std::vector<GraphGenerator> GetLayoutGenerators() {
  return {{"ChainOfCopies", GenerateChainOfCopies},
          {"ChannelsFirst", GenerateChannelsFirst},
          {"DilationByBatch", GenerateDilationByBatch},
          {"NestedConcatenations", GenerateNestedConcatenations},
          {"BatchMatMulOfCopies", GenerateBatchMatMulOfCopies}};
}

}  // namespace twite::test
