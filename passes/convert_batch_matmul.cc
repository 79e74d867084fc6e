#include <cstdint>
#include <memory>
#include <utility>

#include "kernels/common/float_view.h"
#include "kernels/common/quantization.h"
#include "kernels/microkernels/copy/copy.h"
#include "kernels/ops/neural/batch_matmul.h"
#include "kernels/ops/neural/convolution.h"
#include "passes/graph_rewriter.h"
#include "passes/passes.h"

namespace twite {
namespace {

// Adds a constant that holds `source`, the right operand, in the layout [columns, depth].
absl::StatusOr<Tensor*> AddWeights(Graph& graph, const BatchMatMul& matmul, Tensor& source) {
  std::shared_ptr<Quantization> quantization;
  if (source.is_quantized()) {
    quantization = std::make_shared<Quantization>(*source.quantization());
    quantization->axis = 0;
  }
  TWITE_ASSIGN(Tensor * weights, graph.AddTensor(source.type(), {matmul.columns(), matmul.depth()},
                                                 std::move(quantization)));
  const auto transpose = [](const BatchMatMul::MatrixView& matrix, LazyConstant::Sources sources,
                            Tensor& result) {
    cpu::CopyStrided2D({result.dim(0), result.dim(1), matrix.column_stride},
                       {result.dim(1), 1, matrix.row_stride}, result.element_size(),
                       sources[0]->data(), result.data());
  };
  graph.MakeConstant(
      *weights, LazyConstant({&source}, BatchMatMul::GetMatrixView(matmul.rhs(), 0), transpose));
  return weights;
}

bool IsConvertible(const Node& node) {
  const auto& matmul = node.op<BatchMatMul>();
  const Tensor& weights = node.input(1);
  const Quantization* quantization = weights.quantization().get();
  const bool is_transposed = matmul.rhs().strides.back() != 1;
  const int column_axis = weights.rank() - (is_transposed ? 2 : 1);
  const bool has_channel_scales =
      quantization == nullptr ||
      (HasPerChannelScales(*quantization, column_axis) &&
       (quantization->per_tensor() || std::ssize(quantization->scales) == matmul.columns()));
  // For compatibility with old models, FULLY_CONNECTED would read these uint8 weights as int8.
  if (IsMislabelledInt8(weights) && !node.input(0).is_quantized()) return false;
  return weights.is_constant() && weights.size() > 0 &&
         weights.size() == matmul.depth() * matmul.columns() && has_channel_scales &&
         weights.rank() <= node.input(0).rank() && matmul.lhs().IsContiguous() &&
         node.input(0).dim(-1) == matmul.depth();
}

}  // namespace

absl::Status ConvertBatchMatMulToFullyConnected(GraphRewriter& rewriter) {
  return rewriter.ForEachNode([&](Node& node) -> absl::Status {
    if (node.code() != schema::BuiltinOperator_BATCH_MATMUL || !IsConvertible(node))
      return absl::OkStatus();
    std::unique_ptr<Node> fully_connected = rewriter.CreateNode(
        schema::BuiltinOperator_FULLY_CONNECTED, node, node.inputs, node.output());
    if (fully_connected == nullptr) return absl::OkStatus();
    TWITE_ASSIGN(fully_connected->inputs[1],
                 AddWeights(rewriter.graph(), node.op<BatchMatMul>(), *node.inputs[1]));
    fully_connected->op<Convolution>().fusion.keep_num_dims = true;
    return rewriter.Replace(node, std::move(fully_connected));
  });
}

}  // namespace twite
