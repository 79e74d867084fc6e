// Operators that reduce each window of input 0, starting from the initial value in input 1.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/common/per_axis.h"
#include "kernels/ops/reduction/reduction_operator.h"
#include "kernels/ops/reduction/register.h"

namespace twite {
namespace {

// Each member has one entry per axis, in [1, kMaxDimension].
struct WindowParams {
  Shape sizes;
  Shape strides;
  Shape dilations;
};

class WindowOperator : public ReductionOperator {
 public:
  static constexpr TypeSet kTypes = kNumberTypes | DataType::kBool;

 protected:
  // `source` is the shape of the elements that GetSource returns.
  absl::Status SetUpWindows(Node& node, ReductionKind kind, const Shape& source,
                            const WindowParams& window) {
    TWITE_TRY(RequireScalar(node.input(1), node.input(0).type(), "the initial value"));
    TWITE_TRY(RequireEntries(window.sizes, source.rank(), 1, "window_shape"));
    TWITE_TRY(RequireEntries(window.strides, source.rank(), 1, "window_strides"));
    TWITE_TRY(RequireEntries(window.dilations, source.rank(), 1, "window_dilations"));
    Shape shape;
    for (int axis = 0; axis < source.rank(); ++axis) {
      const int64_t max_start =
          source[axis] - 1 - ((window.sizes[axis] - 1) * window.dilations[axis]);
      shape.push_back(max_start < 0 ? 0 : (max_start / window.strides[axis]) + 1);
    }
    TWITE_TRY(SetUp(node, kind, shape));
    TWITE_ASSIGN(copier_, Reducer::Create(ReductionKind::kReplace, compute_type()));
    return node.output().size() == 0 ? absl::OkStatus() : PlanLoop(source, window, shape);
  }

  // Returns the elements that the windows slide over, in the compute type.
  virtual const void* GetSource(const Node& node) const {
    return ReadInComputeType(node, node.input(0));
  }

  void FillWithInitialValue(const Node& node, void* dst, int64_t count) const {
    const float float_value = computes_in_float() ? GetFloatAt(node.input(1)) : 0;
    const void* value =
        computes_in_float() ? static_cast<const void*>(&float_value) : node.input(1).data();
    copier_.Run(StridedLoop::CreateBroadcast({count}, {Shape()}), value, dst);
  }

  const Reducer& copier() const { return copier_; }

 private:
  // The window axes are the outer axes of the loop, so that its rows run along the output.
  absl::Status PlanLoop(const Shape& source, const WindowParams& window, const Shape& output) {
    StridedView dst = StridedView::FromShape(output);
    StridedView src = StridedView::FromShape(source);
    const Shape strides = src.strides;
    for (int axis = 0; axis < source.rank(); ++axis) {
      src.Slice(axis, 0, output[axis], window.strides[axis]);
    }
    for (int axis = 0; axis < source.rank(); ++axis) {
      dst.Repeat(axis, window.sizes[axis]);
      src.Repeat(axis, window.sizes[axis]);
      if (window.sizes[axis] > 1) src.strides[axis] = strides[axis] * window.dilations[axis];
    }
    // Without this limit, a few bytes of padding options could request years of computation.
    constexpr int64_t kMaxOperationCount = int64_t{1} << 36;
    TWITE_REQUIRE(dst.extent.NumElements() <= kMaxOperationCount, "window_shape ", window.sizes,
                  " with output shape ", output, " requires more than the limit of ",
                  kMaxOperationCount, " operations");
    loop_ = StridedLoop({dst, src});
    return absl::OkStatus();
  }

  absl::Status Compute(const Node& node, void* output) const override {
    FillWithInitialValue(node, output, node.output().size());
    reducer().Run(loop_, GetSource(node), output);
    return absl::OkStatus();
  }

  Reducer copier_;
  StridedLoop loop_;
};

absl::StatusOr<ReductionKind> GetReductionKind(schema::ReduceWindowFunction function) {
  switch (function) {
    case schema::ReduceWindowFunction_ADD:
      return ReductionKind::kAdd;
    case schema::ReduceWindowFunction_MUL:
      return ReductionKind::kMultiply;
    case schema::ReduceWindowFunction_MINIMUM:
      return ReductionKind::kMinimum;
    case schema::ReduceWindowFunction_MAXIMUM:
      return ReductionKind::kMaximum;
    case schema::ReduceWindowFunction_ALL:
      return ReductionKind::kAnd;
    case schema::ReduceWindowFunction_ANY:
      return ReductionKind::kOr;
    default:
      return Invalid("reduce_function ", static_cast<int>(function),
                     " is not supported; expected ADD, MUL, MINIMUM, MAXIMUM, ALL or ANY");
  }
}

class ReduceWindow final : public WindowOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 5, .types = kTypes, .shape_inputs = {2, 3, 4}};

  absl::Status Check(Node& node) override {
    TWITE_ASSIGN(
        const ReductionKind kind,
        GetReductionKind(GetBuiltinOptions<schema::ReduceWindowOptions>(node).reduce_function()));
    WindowParams window;
    TWITE_ASSIGN(window.sizes, ReadIntegers(node.input(2), "window_shape"));
    TWITE_ASSIGN(window.strides, ReadIntegers(node.input(3), "window_strides"));
    TWITE_ASSIGN(window.dilations, ReadIntegers(node.input(4), "window_dilations"));
    return SetUpWindows(node, kind, node.input(0).shape(), window);
  }
};

// Returns the entries of `list`, or `count` copies of `default_value` if it is absent or empty.
Shape ReadListOrDefault(const flatbuffers::Vector<int64_t>* list, int count,
                        int64_t default_value) {
  const std::vector<int64_t> values = CopyToVector(list);
  return values.empty() ? Shape::Filled(count, default_value) : Shape(values.begin(), values.end());
}

// Dilates the input and pads it with the initial value before reducing. Negative padding crops.
class StablehloReduceWindow final : public WindowOperator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = kTypes};

  absl::Status Check(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::StablehloReduceWindowOptions>(node);
    TWITE_ASSIGN(const ReductionKind kind,
                 ParseReductionSubgraph(node, options.body_subgraph_index()));
    const Shape& input = node.input(0).shape();
    const int rank = input.rank();
    TWITE_TRY(PlanPadding(input, ReadListOrDefault(options.base_dilations(), rank, 1),
                          ReadListOrDefault(options.padding(), 2 * rank, 0)));
    TWITE_TRY(SetUpWindows(node, kind, padded_shape_,
                           {.sizes = ReadListOrDefault(options.window_dimensions(), 0, 0),
                            .strides = ReadListOrDefault(options.window_strides(), rank, 1),
                            .dilations = ReadListOrDefault(options.window_dilations(), rank, 1)}));
    const auto element_size = static_cast<int64_t>(ElementSize(compute_type()));
    padded_ = node.Reserve<std::byte>(padded_shape_.NumElements() * element_size);
    return absl::OkStatus();
  }

 private:
  absl::Status PlanPadding(const Shape& input, const Shape& dilations, const Shape& padding) {
    TWITE_TRY(RequireEntries(dilations, input.rank(), 1, "base_dilations"));
    TWITE_TRY(RequireEntries(padding, 2 * input.rank(), -kMaxDimension, "padding"));
    const InteriorPadding interior_padding = {dilations, EdgePadding::FromPairs(padding)};
    padded_shape_ = interior_padding.GetResultShape(input);
    for (int64_t& length : padded_shape_) length = std::max<int64_t>(length, 0);
    TWITE_TRY(padded_shape_.Validate(1));
    const auto [src, dst] = interior_padding.MapToResult(input, padded_shape_);
    padding_loop_ = StridedLoop({dst, src});
    return absl::OkStatus();
  }

  const void* GetSource(const Node& node) const override {
    void* padded = node.scratch(padded_).data();
    FillWithInitialValue(node, padded, padded_shape_.NumElements());
    copier().Run(padding_loop_, ReadInComputeType(node, node.input(0)), padded);
    return padded;
  }

  Shape padded_shape_;
  Scratch<std::byte> padded_;
  StridedLoop padding_loop_;  // Copies the input to its positions in the padded tensor.
};

}  // namespace

void RegisterReduceWindow(Registry& registry) {
  registry.Add<ReduceWindow>(schema::BuiltinOperator_REDUCE_WINDOW);
  registry.Add<StablehloReduceWindow>(schema::BuiltinOperator_STABLEHLO_REDUCE_WINDOW);
}

}  // namespace twite
