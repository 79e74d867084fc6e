// Rewrites two patterns in the WHILE bodies that converters generate for recurrent layers.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "interpreter/platform/tuning.h"
#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/common/packing.h"
#include "kernels/ops/elementwise/elementwise_operator.h"
#include "kernels/ops/fused/row_access.h"
#include "kernels/ops/indexing/gather.h"
#include "kernels/ops/neural/convolution.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

class LoopRewriter {
 public:
  explicit LoopRewriter(GraphRewriter& rewriter) : graph_(rewriter.graph()), rewriter_(rewriter) {}

  absl::Status Run() {
    occurrences_.resize(graph_.num_tensors());
    for (const Tensor* input : graph_.inputs()) ++occurrences_[input->index()].input_count;
    for (const Tensor* output : graph_.outputs()) ++occurrences_[output->index()].output_count;
    for (int i = 0; i < std::ssize(graph_.inputs()); ++i) {
      Tensor& value = *graph_.inputs()[i];
      if (value.is_dynamic() || value.role() != Tensor::Role::kInput || value.rank() == 0 ||
          occurrences_[value.index()].input_count > 1) {
        continue;
      }
      TWITE_TRY(graph_.outputs()[i] == &value ? HoistProjections(value)
                                              : ConvertToWriteRow(i, value));
    }
    return absl::OkStatus();
  }

 private:
  // The number of times that a tensor occurs among the inputs and the outputs of the body.
  struct Occurrences {
    int input_count = 0;
    int output_count = 0;
  };

  // A FULLY_CONNECTED node that reads one row of the loop-invariant `sequence` in each iteration is
  // applied to all rows before the first iteration. That reads its weights once, in one GEMM.
  absl::Status HoistProjections(Tensor& sequence) {
    const absl::Span<Node* const> consumers = rewriter_.GetConsumers(sequence);
    for (Node* gather : std::vector<Node*>(consumers.begin(), consumers.end())) {
      if (gather->code() != BuiltinOperator_GATHER || gather->is_dynamic() ||
          gather->inputs[0] != &sequence || gather->input(1).size() != 1 ||
          !kIndexTypes.contains(gather->input(1).type()) ||
          gather->op<Gather>().sizes().inner * sequence.dim(0) != sequence.size() ||
          gather->op<Gather>().sizes().axis != sequence.dim(0) ||
          !HasSameTypeAndQuantization(sequence, gather->output())) {
        continue;
      }
      const absl::Span<Node* const> projections = rewriter_.GetConsumers(gather->output());
      for (Node* projection : std::vector<Node*>(projections.begin(), projections.end()))
        TWITE_TRY(HoistProjection(sequence, *gather, *projection));
    }
    return absl::OkStatus();
  }

  absl::Status HoistProjection(Tensor& sequence, const Node& gather, Node& projection) {
    if (projection.code() != BuiltinOperator_FULLY_CONNECTED || projection.is_dynamic() ||
        projection.num_outputs() != 1 || !AreInputsConstant(projection, {1, 2}) ||
        projection.input(1).dim(1) != sequence.dim(-1) || sequence.rank() < 2 ||
        projection.output().size() == 0 ||
        projection.output().byte_size() >
            tuning::kMaxHoistedProjectionBytes / std::max<size_t>(sequence.dim(0), 1)) {
      return absl::OkStatus();
    }
    Tensor& result = projection.output();
    std::unique_ptr<Node> read_row =
        rewriter_.CreateNode(kReadRow, projection, {nullptr, gather.inputs[1]}, result);
    TWITE_ASSIGN(read_row->inputs[0], graph_.AddTensor(result.type(), {}, result.quantization()));
    read_row->op<RowAccess>().row_count = sequence.dim(0);
    const int node_index = GraphRewriter::GetNodeIndex(projection);
    Node& hoisted = *graph_.prologue().emplace_back(rewriter_.Remove(projection));
    hoisted.inputs[0] = &sequence;
    hoisted.outputs[0] = read_row->inputs[0];
    TWITE_TRY(rewriter_.CheckNode(hoisted));
    return rewriter_.Insert(node_index, std::move(read_row));
  }

  // Returns the producer of a static or dynamic `tensor` with one use, if its opcode is `code`.
  Node* FindSingleUseProducer(const Tensor& tensor, schema::BuiltinOperator code) const {
    Node* node = rewriter_.GetAnyProducer(tensor);
    return node != nullptr && node->code() == code && rewriter_.HasOneUse(tensor) ? node : nullptr;
  }

  std::optional<Shape> ReadConstantIntegers(Tensor& tensor) const {
    if (!tensor.is_constant() || !graph_.constants().Load(tensor).ok()) return std::nullopt;
    absl::StatusOr<Shape> values = ReadIntegers(tensor, "");
    return values.ok() ? std::optional(*std::move(values)) : std::nullopt;
  }

  // Whether the constant slice `sizes` select the whole of each axis of `shape` from `first_axis`
  // on.
  bool SelectsWholeAxes(Tensor& sizes, const Shape& shape, int first_axis) const {
    const std::optional<Shape> values = ReadConstantIntegers(sizes);
    return values.has_value() && values->rank() == shape.rank() - first_axis &&
           std::equal(values->begin(), values->end(), shape.begin() + first_axis,
                      [](int64_t size, int64_t length) { return size == -1 || size == length; });
  }

  bool AreZeros(Tensor& tensor, int count) const {
    return ReadConstantIntegers(tensor) == Shape::Filled(count, 0);
  }

  // If `list` is the concatenation of a reshaped scalar and a tail, returns the scalar and the
  // tail.
  std::pair<Tensor*, Tensor*> SplitHeadAndTail(const Tensor& list) const {
    const Node* concatenation = rewriter_.GetProducer(list, BuiltinOperator_CONCATENATION);
    if (concatenation == nullptr || concatenation->num_inputs() != 2 || list.rank() != 1 ||
        concatenation->input(0).size() != 1)
      return {};
    const Node* head = rewriter_.GetProducer(concatenation->input(0), BuiltinOperator_RESHAPE);
    if (head == nullptr) return {};
    return {head->inputs[0], concatenation->inputs[1]};
  }

  // Whether `next` is `index + 1`.
  bool IsSuccessor(const Tensor& next, const Tensor& index) const {
    const Node* add = rewriter_.GetProducer(next, BuiltinOperator_ADD);
    return add != nullptr && add->inputs[0] == &index && !index.is_quantized() &&
           add->input(1).size() == 1 && add->op<ElementwiseOperator>().clamp().is_unbounded() &&
           graph_.constants().Load(*add->inputs[1]).ok() && add->input(1).is_constant() &&
           GetIntegerAt(add->input(1), 0) == 1;
  }

  // Replaces concat(array[:i], row, array[i + 1:]), which copies the whole array in each iteration,
  // with WRITE_ROW. `array` is the loop-carried value at `output_index`.
  absl::Status ConvertToWriteRow(int output_index, Tensor& array) {
    const Tensor* next = graph_.outputs()[output_index];
    if (occurrences_[next->index()].output_count > 1 || !rewriter_.GetConsumers(*next).empty() ||
        rewriter_.GetConsumers(array).size() != 2 || rewriter_.IsGraphOutput(array) ||
        array.type() == DataType::kString) {
      return absl::OkStatus();
    }
    Node* concatenation = rewriter_.GetAnyProducer(*next);
    if (concatenation != nullptr && concatenation->code() == BuiltinOperator_CAST &&
        concatenation->input(0).type() == next->type()) {
      concatenation = FindSingleUseProducer(concatenation->input(0), BuiltinOperator_CONCATENATION);
    }
    if (concatenation == nullptr || concatenation->code() != BuiltinOperator_CONCATENATION ||
        concatenation->num_inputs() != 3)
      return absl::OkStatus();
    const Node* prefix = FindSingleUseProducer(concatenation->input(0), BuiltinOperator_SLICE);
    const Node* suffix = FindSingleUseProducer(concatenation->input(2), BuiltinOperator_SLICE);
    if (prefix == nullptr || suffix == nullptr || prefix->inputs[0] != &array ||
        suffix->inputs[0] != &array)
      return absl::OkStatus();
    const auto [index, inner_sizes] = SplitHeadAndTail(prefix->input(2));
    const auto [next_index, inner_starts] = SplitHeadAndTail(suffix->input(1));
    Tensor& row = *concatenation->inputs[1];
    Shape row_shape = array.shape();
    row_shape[0] = 1;
    const auto& options = GetBuiltinOptions<schema::ConcatenationOptions>(*concatenation);
    const auto has_array_type = [&](const Tensor* tensor) {
      return tensor->type() == array.type() && HasSameTypeAndQuantization(*tensor, array);
    };
    if (index == nullptr || next_index == nullptr || !kIndexTypes.contains(index->type()) ||
        !IsSuccessor(*next_index, *index) || !AreZeros(*prefix->inputs[1], array.rank()) ||
        !SelectsWholeAxes(*inner_sizes, array.shape(), 1) ||
        !AreZeros(*inner_starts, array.rank() - 1) ||
        !SelectsWholeAxes(*suffix->inputs[2], array.shape(), 0) ||
        ReadConstantIntegers(*suffix->inputs[2]).value()[0] != -1 || options.axis() != 0 ||
        options.fused_activation_function() != schema::ActivationFunctionType_NONE ||
        row.is_dynamic() || row.shape() != row_shape || !has_array_type(&concatenation->output()) ||
        !std::all_of(concatenation->inputs.begin(), concatenation->inputs.end(), has_array_type)) {
      return absl::OkStatus();
    }
    std::unique_ptr<Node> write_row =
        rewriter_.CreateNode(kWriteRow, *concatenation, {&array, index, &row}, array);
    write_row->outputs.clear();
    write_row->op<RowAccess>().row_count = array.dim(0);
    rewriter_.SetGraphOutput(output_index, array);
    return rewriter_.Replace(*concatenation, std::move(write_row));
  }

  Graph& graph_;
  GraphRewriter& rewriter_;
  // This has an entry for each tensor index.
  std::vector<Occurrences> occurrences_;
};

}  // namespace

absl::Status HoistLoopInvariants(GraphRewriter& rewriter) {
  return rewriter.graph().is_loop_body() ? LoopRewriter(rewriter).Run() : absl::OkStatus();
}

}  // namespace twite
