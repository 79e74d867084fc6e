#include "interpreter/model/quantization_parser.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "interpreter/model/constant_decoder.h"
#include "interpreter/model/flat_vector.h"
#include "twite/schema/model_generated.h"

namespace twite {
namespace {

// A table with one scale or zero point for each block of a tensor.
struct BlockTable {
  std::vector<float> values;
  Shape shape;
};

bool IsDenseConstant(const TensorInfo& tensor) {
  return !tensor.stored.empty() && tensor.sparsity == nullptr;
}

absl::StatusOr<BlockTable> ReadTable(int index, absl::Span<const TensorInfo> tensors,
                                     ParseBudget& budget) {
  TWITE_REQUIRE(index >= 0 && index < std::ssize(tensors) && IsDenseConstant(tensors[index]),
                "its quantization is in tensor ", index, ", which is not a dense constant");
  TWITE_TRY(budget.AddScales(tensors[index].shape.NumElements()));
  TWITE_ASSIGN(Tensor tensor, Tensor::Zeros(tensors[index].type, tensors[index].shape));
  TWITE_TRY(DecodeConstant(tensors[index], tensor));
  BlockTable table = {.shape = tensor.shape()};
  table.values.reserve(tensor.size());
  TWITE_TRY(Dispatch<kNumberTypes>(StorageType(tensor.type()), [&]<typename T>() {
    for (const T value : tensor.values<T>()) table.values.push_back(static_cast<float>(value));
  }));
  return table;
}

// Maps blocks of any shape, which may extend past the tensor's edges, to equally sized segments of
// consecutive elements.
class BlockGrid {
 public:
  static absl::StatusOr<BlockGrid> Create(const schema::BlockwiseQuantization& blockwise,
                                          const Shape& shape) {
    BlockGrid blocks;
    const auto stored = GetView(blockwise.block_shape());
    TWITE_REQUIRE(stored.size() <= kMaxRank, "its block_shape has rank ", stored.size(),
                  ", which is above the limit of ", kMaxRank);
    blocks.block_shape_ = Shape(stored.begin(), stored.end());
    if (stored.empty() && !shape.empty()) {
      blocks.block_shape_ = Shape::Filled(shape.rank(), 1);
      blocks.block_shape_.back() = blockwise.block_size();
    }
    const Shape& block = blocks.block_shape_;
    TWITE_REQUIRE(!shape.empty() && block.rank() == shape.rank() &&
                      *std::min_element(block.begin(), block.end()) > 0,
                  "blocks of ", block, " do not fit shape ", shape);
    TWITE_TRY(shape.Validate(1));
    blocks.segment_size_ =
        std::gcd(std::clamp<int64_t>(shape.back(), 1, block.back()), shape.back());
    blocks.shape_ = shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      blocks.grid_shape_.push_back((shape[axis] + block[axis] - 1) / block[axis]);
    }
    return blocks;
  }

  int segment_size() const { return static_cast<int>(segment_size_); }

  // Returns whether a table of shape `table` broadcasts to one value for each block.
  bool BroadcastsToGrid(const Shape& table) const {
    const auto is_broadcastable = [](int64_t length, int64_t blocks) {
      return length == blocks || length == 1;
    };
    return std::equal(table.begin(), table.end(), grid_shape_.begin(), grid_shape_.end(),
                      is_broadcastable);
  }

  // Returns the value of `table` for each segment of `tensor`. The table broadcasts along axes of
  // length 1.
  absl::StatusOr<std::vector<float>> ExpandTable(BlockTable table, const TensorInfo& tensor,
                                                 ParseBudget& budget) const {
    const int64_t segment_count = shape_.NumElements() / segment_size_;
    if (table.shape.NumElements() == grid_shape_.NumElements()) table.shape = grid_shape_;
    if (table.shape == grid_shape_ && std::ssize(table.values) == segment_count)
      return std::move(table.values);
    while (table.shape.rank() < grid_shape_.rank()) table.shape.Insert(0, 1);
    TWITE_REQUIRE(BroadcastsToGrid(table.shape), "a quantization table of shape ", table.shape,
                  " does not broadcast to its ", grid_shape_, " blocks");
    // This bounds the size of the result by a multiple of the file size.
    TWITE_REQUIRE(segment_count <= std::ssize(tensor.stored) * 8,
                  "only a constant can have blocks of ", block_shape_);
    TWITE_TRY(budget.AddScales(segment_count));
    const Shape strides = table.shape.Strides();
    std::vector<float> values(segment_count);
    for (int64_t i = 0; i < segment_count; ++i) {
      int64_t table_index = 0;
      int64_t remaining_index = i * segment_size_;
      for (int axis = shape_.rank() - 1; axis >= 0; remaining_index /= shape_[axis--]) {
        if (table.shape[axis] > 1)
          table_index += remaining_index % shape_[axis] / block_shape_[axis] * strides[axis];
      }
      values[i] = table.values[table_index];
    }
    return values;
  }

 private:
  Shape shape_;
  Shape block_shape_;
  // The number of blocks along each axis.
  Shape grid_shape_;
  int64_t segment_size_ = 1;
};

struct StoredQuantization {
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int axis = 0;
  int block_size = 0;
  std::vector<float> zero_point_fractions = {};
};

// Reduces `values` to one element if they are all equal. An empty list becomes a single zero.
template <typename T>
void CollapseIfUniform(std::vector<T>& values) {
  if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to()) == values.end()) {
    values.resize(1);
  }
}

// FlatBuffers omits a field whose value is 0, so index 0 is ambiguous. Writers that predate
// `block_shape` omit the field for symmetric weights. Later ones write -1, and so with
// `block_shape` index 0 is taken literally, provided that tensor 0 can be the table.
bool HasZeroPoints(const schema::BlockwiseQuantization& blockwise, const BlockGrid& blocks,
                   const TensorInfo& tensor, absl::Span<const TensorInfo> tensors) {
  if (blockwise.zero_points() != 0) return blockwise.zero_points() > 0;
  const TensorInfo& table = tensors[0];
  return !GetView(blockwise.block_shape()).empty() && blockwise.scales() != 0 &&
         &table != &tensor && IsDenseConstant(table) && blocks.BroadcastsToGrid(table.shape);
}

absl::StatusOr<StoredQuantization> ReadBlockwise(const schema::BlockwiseQuantization& blockwise,
                                                 const TensorInfo& tensor,
                                                 absl::Span<const TensorInfo> tensors,
                                                 ParseBudget& budget) {
  TWITE_ASSIGN(const BlockGrid blocks, BlockGrid::Create(blockwise, tensor.shape));
  const auto read_expanded_table = [&](int index) -> absl::StatusOr<std::vector<float>> {
    TWITE_ASSIGN(BlockTable table, ReadTable(index, tensors, budget));
    return blocks.ExpandTable(std::move(table), tensor, budget);
  };
  StoredQuantization parameters = {.block_size = blocks.segment_size()};
  TWITE_ASSIGN(parameters.scales, read_expanded_table(blockwise.scales()));
  if (!HasZeroPoints(blockwise, blocks, tensor, tensors)) return parameters;
  TWITE_ASSIGN(std::vector<float> zero_points, read_expanded_table(blockwise.zero_points()));
  CollapseIfUniform(zero_points);
  for (float& zero_point : zero_points) {
    TWITE_REQUIRE(std::abs(zero_point) <= 0x1p24F, "its zero point ", zero_point,
                  " is outside the range of 24-bit integers");
    parameters.zero_points.push_back(static_cast<int64_t>(zero_point));
    zero_point -= std::trunc(zero_point);
  }
  CollapseIfUniform(zero_points);
  if (zero_points.size() > 1 || zero_points[0] != 0) {
    parameters.zero_point_fractions = std::vector<float>(zero_points.begin(), zero_points.end());
  }
  return parameters;
}

absl::StatusOr<StoredQuantization> ReadStoredQuantization(
    const schema::QuantizationParameters& stored, const TensorInfo& tensor,
    absl::Span<const TensorInfo> tensors, ParseBudget& budget) {
  if (const auto* blockwise = stored.details_as_BlockwiseQuantization()) {
    return ReadBlockwise(*blockwise, tensor, tensors, budget);
  }
  // Other details override `scale` and `zero_point`, and only custom operators can interpret them.
  if (stored.details_type() != schema::QuantizationDetails_NONE) return StoredQuantization();
  const auto scales = GetView(stored.scale());
  TWITE_TRY(budget.AddScales(scales.size() + flatbuffers::VectorLength(stored.zero_point())));
  return StoredQuantization{
      .scales = {scales.begin(), scales.end()},
      .zero_points = CopyToVector(stored.zero_point()),
      // Old converters gave a bias the axis of its filter.
      .axis = tensor.shape.rank() <= 1 || scales.size() <= 1 ? 0 : stored.quantized_dimension()};
}

absl::Status CheckZeroPoint(int64_t zero_point, DataType type) {
  return Dispatch<kIntegerTypes>(StorageType(type), [&]<typename T>() -> absl::Status {
    TWITE_REQUIRE(std::in_range<T>(zero_point) && std::in_range<int32_t>(zero_point),
                  "its zero point ", zero_point, " is outside the range of ", type);
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Quantization>> ParseQuantization(
    const schema::QuantizationParameters* stored, const TensorInfo& tensor,
    absl::Span<const TensorInfo> tensors, ParseBudget& budget) {
  // Converters leave scales on tensors that they did not quantize.
  if (stored == nullptr || !(kIntegerTypes | kSubByteTypes).contains(tensor.type)) return nullptr;
  TWITE_ASSIGN(StoredQuantization parameters,
               ReadStoredQuantization(*stored, tensor, tensors, budget));
  const size_t count = parameters.scales.size();
  if (count == 0 || (count == 1 && parameters.scales[0] == 0)) return nullptr;

  for (const float scale : parameters.scales) {
    // A channel of weights that are all zero has a scale of zero.
    TWITE_REQUIRE(std::isfinite(scale) && (scale > 0 || (scale == 0 && !tensor.stored.empty())),
                  "its scale ", scale, " is not a positive number");
  }
  std::vector<int64_t>& zero_points = parameters.zero_points;
  TWITE_REQUIRE(zero_points.size() <= 1 || zero_points.size() == count, "it has ", count,
                " scales but ", zero_points.size(), " zero points");
  CollapseIfUniform(zero_points);
  for (const int64_t zero_point : zero_points) TWITE_TRY(CheckZeroPoint(zero_point, tensor.type));
  TWITE_REQUIRE(parameters.axis >= 0, "its quantized axis ", parameters.axis, " is negative");

  auto quantization = std::make_shared<const Quantization>(
      Quantization{std::move(parameters.scales),
                   {zero_points.begin(), zero_points.end()},
                   parameters.axis,
                   parameters.block_size,
                   std::move(parameters.zero_point_fractions)});
  TWITE_TRY(Tensor(tensor.type, quantization, tensor.name).SetShape(tensor.shape));
  return quantization;
}

}  // namespace twite
