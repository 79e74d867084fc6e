// Generators for data movement nodes.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/generators/node_generators.h"

namespace twite::test {
namespace {

using absl::StrCat;
using enum DataType;

// Adds an input whose type has a random element size.
int AddDataInput(RandomGraph& g, const Shape& shape) {
  return g.AddInput(
      g.GenerateTensor(g.Pick({kFloat32, kFloat32, kInt8, kUInt8, kInt16, kInt64, kBool}), shape));
}

void GenerateSelect(RandomGraph& g, BuiltinOperator op) {
  const Shape shape = g.GenerateShape(g.UniformInt(1, 4));
  const bool broadcasts = op == BuiltinOperator_SELECT_V2;
  const int condition = g.AddOperand(Bool(broadcasts          ? g.GenerateBroadcastableShape(shape)
                                          : g.Bernoulli(1, 3) ? Shape{shape[0]}
                                                              : shape));
  const int x = AddDataInput(g, broadcasts ? g.GenerateBroadcastableShape(shape) : shape);
  const int y =
      g.AddOperand(g.MakeTensorLike(x, broadcasts ? g.GenerateBroadcastableShape(shape) : shape));
  g.AddOutput(g.Op(op, {condition, x, y}, g.MakeTensorLike(x)));
}

int AddInt32Pairs(RandomGraph& g, const Shape& values) {
  return g.Add(
      I32({values.rank() / 2, 2}, std::vector<int64_t>(values.begin(), values.end())).Const());
}

void GeneratePad(RandomGraph& g, BuiltinOperator op) {
  const Shape shape = g.GenerateShape(g.UniformInt(1, 4), g.elements() / 4);
  const bool is_mirror_pad = op == BuiltinOperator_MIRROR_PAD;
  const bool is_reflect = g.Bernoulli(1, 2);
  Shape paddings;
  for (const int64_t length : shape) {
    const int64_t max_padding =
        g.Bernoulli(1, 2) ? 0
                          : std::min<int64_t>(3, is_mirror_pad && is_reflect ? length - 1 : length);
    paddings.Append({g.UniformInt(0, max_padding), g.UniformInt(0, max_padding)});
  }
  std::vector<int> inputs = {AddDataInput(g, shape), AddInt32Pairs(g, paddings)};
  if (op == BuiltinOperator_PADV2) inputs.push_back(g.AddOperand(g.MakeTensorLike(inputs[0])));
  g.AddOutput(g.Op(op, inputs, g.MakeTensorLike(inputs[0]),
                   is_mirror_pad
                       ? StrCat("MirrorPadOptions {mode: ", is_reflect ? "REFLECT}" : "SYMMETRIC}")
                       : ""));
}

void GenerateSlice(RandomGraph& g, BuiltinOperator op) {
  const Shape shape = g.GenerateShape(g.UniformInt(1, 5));
  const bool is_strided = op == BuiltinOperator_STRIDED_SLICE;
  Shape begin;
  Shape end;
  Shape strides;
  for (const int64_t length : shape) {
    const int64_t first = g.Bernoulli(1, 2) ? 0 : g.UniformInt(0, length / 2);
    const int64_t last = g.Bernoulli(1, 2) ? length - 1 : g.UniformInt(first, length - 1);
    strides.push_back(is_strided ? g.Pick({1, 1, 1, 2, 3, -1, -2}) : 1);
    begin.push_back(strides.back() > 0 ? first : last);
    end.push_back(!is_strided          ? last + 1 - first
                  : strides.back() > 0 ? last + 1
                                       : first - 1 - length);
  }
  std::vector<int> inputs = {AddDataInput(g, shape), g.AddInt32Vector(begin),
                             g.AddInt32Vector(end)};
  if (is_strided) inputs.push_back(g.AddInt32Vector(strides));
  g.AddOutput(g.Op(op, inputs, g.MakeTensorLike(inputs[0])));
}

void GenerateConcatenation(RandomGraph& g, BuiltinOperator op) {
  Shape shape = g.GenerateShape(g.UniformInt(1, 4), g.elements() / 2);
  const int axis = g.GenerateAxis(shape);
  const int64_t length = shape[axis];
  const bool is_pack = op == BuiltinOperator_PACK;
  std::vector<int> inputs = {AddDataInput(g, shape)};
  for (int64_t i = g.UniformInt(1, 3); i > 0; --i) {
    if (!is_pack) shape[axis] = g.UniformInt(1, length);
    inputs.push_back(g.AddOperand(g.MakeTensorLike(inputs[0], shape)));
  }
  g.AddOutput(g.Op(op, inputs, g.MakeTensorLike(inputs[0]),
                   is_pack ? StrCat("PackOptions {values_count: ", inputs.size(),
                                    ", axis: ", axis + g.UniformInt(0, 1), "}")
                           : StrCat("ConcatenationOptions {axis: ", axis, "}")));
}

void GenerateSplit(RandomGraph& g, BuiltinOperator op) {
  const int64_t count = g.UniformInt(2, 4);
  Shape shape = g.GenerateShape(g.UniformInt(1, 4), g.elements() / count);
  const int axis = g.GenerateAxis(shape);
  Shape lengths =
      Shape::Filled(static_cast<int>(count), op == BuiltinOperator_UNPACK ? 1 : shape[axis]);
  if (op == BuiltinOperator_SPLIT_V) lengths[0] = g.LogUniformInt(lengths[0]);
  shape[axis] = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
  const int x = AddDataInput(g, shape);
  const std::vector<TestTensor> outputs(count, g.MakeTensorLike(x));
  const std::string splits = StrCat("Options {num_splits: ", count, "}");
  for (const int output :
       op == BuiltinOperator_SPLIT
           ? g.MultiOp(op, {g.AddInt32Scalar(axis), x}, outputs, "Split" + splits)
       : op == BuiltinOperator_SPLIT_V
           ? g.MultiOp(op, {x, g.AddInt32Vector(lengths), g.AddInt32Scalar(axis)}, outputs,
                       "SplitV" + splits)
           : g.MultiOp(op, {x}, outputs,
                       StrCat("UnpackOptions {num: ", count, ", axis: ", axis, "}"))) {
    g.AddOutput(output);
  }
}

void GenerateTransposeOrReverse(RandomGraph& g, BuiltinOperator op) {
  const Shape shape = g.GenerateShape(g.UniformInt(2, 5));
  Shape axes = Shape::Filled(shape.rank(), 0);
  std::iota(axes.begin(), axes.end(), 0);
  g.Shuffle(axes);
  if (op == BuiltinOperator_REVERSE_V2) axes = axes.Slice(0, 1 + g.GenerateAxis(shape));
  const int x = AddDataInput(g, shape);
  g.AddOutput(g.Op(op, {x, g.AddInt32Vector(axes)}, g.MakeTensorLike(x)));
}

void GenerateBroadcastOrTile(RandomGraph& g, BuiltinOperator op) {
  const bool is_tile = op == BuiltinOperator_TILE;
  const Shape shape =
      g.GenerateShape(g.UniformInt(1, 4), is_tile ? g.elements() / 8 : g.elements());
  const int x = AddDataInput(g, op == BuiltinOperator_FILL ? Shape()
                                : is_tile                  ? shape
                                                           : g.GenerateBroadcastableShape(shape));
  const int counts = g.AddInt32Vector(is_tile ? g.GenerateShape(shape.rank(), 12) : shape);
  g.AddOutput(g.Op(op, op == BuiltinOperator_FILL ? std::vector{counts, x} : std::vector{x, counts},
                   g.MakeTensorLike(x)));
}

void GenerateDilation(RandomGraph& g, BuiltinOperator op) {
  const Shape shape = g.GenerateShape(g.UniformInt(1, 3), g.elements() / 4);
  const auto generate_per_axis = [&](int64_t min, int64_t max) {
    Shape values = shape;
    for (int64_t& value : values) value = g.UniformInt(min, max);
    return values;
  };
  const int x = AddDataInput(g, shape);
  const int padding_value = g.AddOperand(g.MakeTensorLike(x));
  if (op == BuiltinOperator_DILATE) {
    g.AddOutput(g.Op(op, {x, g.AddInt32Vector(generate_per_axis(1, 3)), padding_value},
                     g.MakeTensorLike(x)));
    return;
  }
  g.AddOutput(g.Op(op, {x, padding_value}, g.MakeTensorLike(x),
                   StrCat("StablehloPadOptions {edge_padding_low: ", generate_per_axis(-1, 1),
                          ", edge_padding_high: ", generate_per_axis(1, 2),
                          ", interior_padding: ", generate_per_axis(0, 2), "}")));
}

void GenerateZeroFilled(RandomGraph& g, BuiltinOperator op) {
  const int64_t max_elements = op == BuiltinOperator_MATRIX_DIAG ? 100 : g.elements();
  const int x = AddDataInput(g, g.GenerateShape(g.UniformInt(1, 3), max_elements));
  g.AddOutput(g.Op(op, {x}, g.MakeTensorLike(x)));
}

void GenerateSpaceRearrangement(RandomGraph& g, BuiltinOperator op) {
  const int64_t block_size = g.UniformInt(2, 3);
  const Shape block_grid = g.GenerateShape(3, g.elements() / block_size / block_size);
  const Shape spatial_shape = {1, block_grid[0] * block_size, block_grid[1] * block_size,
                               block_grid[2]};
  if (op == BuiltinOperator_DEPTH_TO_SPACE || op == BuiltinOperator_SPACE_TO_DEPTH) {
    const bool is_depth_to_space = op == BuiltinOperator_DEPTH_TO_SPACE;
    const int x = AddDataInput(g, is_depth_to_space ? Shape{1, block_grid[0], block_grid[1],
                                                            block_grid[2] * block_size * block_size}
                                                    : spatial_shape);
    g.AddOutput(g.Op(op, {x}, g.MakeTensorLike(x),
                     StrCat(is_depth_to_space ? "DepthToSpace" : "SpaceToDepth",
                            "Options {block_size: ", block_size, "}")));
    return;
  }
  const Shape paddings = {g.UniformInt(0, block_size - 1), 0, 0, g.UniformInt(0, block_size - 1)};
  const int x = AddDataInput(
      g, op == BuiltinOperator_BATCH_TO_SPACE_ND
             ? Shape{block_size * block_size, block_grid[0], block_grid[1], block_grid[2]}
             : Shape{1, spatial_shape[1] - paddings[0], spatial_shape[2] - paddings[3],
                     spatial_shape[3]});
  g.AddOutput(g.Op(op, {x, g.AddInt32Vector({block_size, block_size}), AddInt32Pairs(g, paddings)},
                   g.MakeTensorLike(x)));
}

// Generates a lookup of rows in a constant table of 2- or 4-bit elements.
void GenerateSubByteLookup(RandomGraph& g, BuiltinOperator op) {
  const int block_size = g.Pick({0, 0, 4, 32});
  const Shape shape = {g.LogUniformInt(20),
                       block_size == 0 ? g.LogUniformInt(150) : block_size * g.LogUniformInt(4)};
  Quantization quantization = {.zero_points = {static_cast<int32_t>(g.UniformInt(0, 1))},
                               .block_size = block_size};
  const bool dequantizes = op == BuiltinOperator_EMBEDDING_LOOKUP;
  quantization.scales.resize(block_size > 0      ? shape.NumElements() / block_size
                             : g.Bernoulli(1, 2) ? shape[0]
                                                 : 1);
  for (float& scale : quantization.scales) scale = static_cast<float>(g.UniformReal(0.1, 0.3));
  const DataType type = g.Pick({kInt4, kInt4, kUInt4, kInt2});
  const TestTensor table =
      dequantizes ? TestTensor(type, shape).Quantized(quantization) : TestTensor(type, shape);
  const int ids =
      g.AddInput(I32({g.LogUniformInt(9)}).Between(0, static_cast<double>(shape[0] - 1)));
  const int rows = g.Add(table.Const());
  g.AddOutput(dequantizes ? g.Op(op, {ids, rows}, F32())
                          : g.Op(op, {rows, ids}, TestTensor(type, {})));
}

void GenerateGather(RandomGraph& g, BuiltinOperator op) {
  if (g.Bernoulli(1, 2)) {
    GenerateSubByteLookup(g, op);
    return;
  }
  const Shape shape = g.GenerateShape(g.UniformInt(1, 4), g.elements() / 2);
  const int axis = g.GenerateAxis(shape);
  const TestTensor indices(g.Pick({kInt32, kInt64}),
                           g.GenerateShape(g.UniformInt(0, 2), 2 * shape[axis]));
  const int x = AddDataInput(g, shape);
  g.AddOutput(g.Op(op, {x, g.AddOperand(indices.Between(0, static_cast<double>(shape[axis] - 1)))},
                   g.MakeTensorLike(x), StrCat("GatherOptions {axis: ", axis, "}")));
}

}  // namespace

void AddMovementGenerators(NodeGeneratorList& list) {
  list.Add(GenerateSelect, {BuiltinOperator_SELECT, BuiltinOperator_SELECT_V2});
  list.Add(GeneratePad, {BuiltinOperator_MIRROR_PAD, BuiltinOperator_PAD, BuiltinOperator_PADV2});
  list.Add(GenerateSlice, {BuiltinOperator_SLICE, BuiltinOperator_STRIDED_SLICE});
  list.Add(GenerateConcatenation, {BuiltinOperator_CONCATENATION, BuiltinOperator_PACK});
  list.Add(GenerateSplit, {BuiltinOperator_SPLIT, BuiltinOperator_SPLIT_V, BuiltinOperator_UNPACK});
  list.Add(GenerateTransposeOrReverse, {BuiltinOperator_REVERSE_V2, BuiltinOperator_TRANSPOSE});
  list.Add(GenerateBroadcastOrTile,
           {BuiltinOperator_BROADCAST_TO, BuiltinOperator_FILL, BuiltinOperator_TILE});
  list.Add(GenerateSpaceRearrangement,
           {BuiltinOperator_BATCH_TO_SPACE_ND, BuiltinOperator_DEPTH_TO_SPACE,
            BuiltinOperator_SPACE_TO_BATCH_ND, BuiltinOperator_SPACE_TO_DEPTH});
  list.Add(GenerateDilation, {BuiltinOperator_DILATE, BuiltinOperator_STABLEHLO_PAD});
  list.Add(GenerateZeroFilled, {BuiltinOperator_MATRIX_DIAG, BuiltinOperator_ZEROS_LIKE});
  list.Add(GenerateGather, {BuiltinOperator_GATHER});
  list.Add(GenerateSubByteLookup, {BuiltinOperator_EMBEDDING_LOOKUP});
}

}  // namespace twite::test
