// The optimized kernel of the LSTM and RNN operators. The operator iterates over the sequence, and
// this file implements its CellPrimitives with micro-kernels.
#include <algorithm>
#include <cstdint>

#include "kernels/cpu/conversion.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/recurrent/int16_quantization.h"
#include "kernels/microkernels/copy/copy.h"
#include "kernels/microkernels/elementwise/elementwise.h"
#include "kernels/microkernels/gemv/gemv.h"
#include "kernels/microkernels/recurrent/lstm.h"
#include "kernels/ops/recurrent/cell_primitives.h"
#include "kernels/ops/recurrent/recurrent_operator.h"

namespace twite::cpu {
namespace {

// Each primitive calls its reference implementation for the cases that no micro-kernel supports.
class SimdCellPrimitives final : public CellPrimitives {
 public:
  // Reserves the scratch space for one block of quantized rows.
  void ReserveScratch(Node& node) {
    // Every weight matrix is an input of rank 2, so this bounds the depth of the int8 ones.
    int64_t max_depth = 0;
    for (const Tensor* input : node.inputs) {
      if (input == nullptr || input->rank() != 2 || !input->is_quantized()) continue;
      max_depth = std::max(max_depth, std::min(input->dim(1), WeightMatrix::kMaxInt8Depth));
    }
    quantized_rows_ = node.Reserve<int16_t>(WeightMatrix::kMaxBlockRowCount * max_depth);
    row_scales_ = node.Reserve<float>(WeightMatrix::kMaxBlockRowCount);
  }

  void MultiplyFloatBlock(const Node& node, const WeightMatrix& matrix,
                          const RowBlock<float>& block) const override {
    if (matrix.depth() == 0 || matrix.format() == WeightMatrix::Format::kOther) {
      CellPrimitives::MultiplyFloatBlock(node, matrix, block);
    } else if (matrix.format() == WeightMatrix::Format::kFloat32) {
      AccumulateGemv(node, matrix, {.values = block.values, .rows = block.row_count}, block.sums);
    } else if (!TryMultiplyQuantized(node, matrix, block)) {
      // Quantization cannot represent NaN or infinity, so rows with either are computed in float.
      for (int64_t i = 0; i < block.row_count; ++i) {
        const RowBlock<float> row = {.values = block.values + (i * matrix.depth()),
                                     .row_count = 1,
                                     .sums = block.sums + (i * matrix.unit_count())};
        if (!TryMultiplyQuantized(node, matrix, row)) {
          CellPrimitives::MultiplyFloatBlock(node, matrix, row);
        }
      }
    }
  }

  void MultiplyInt8Block(const Node& node, const WeightMatrix& matrix,
                         const RowBlock<int8_t>& block) const override {
    if (matrix.depth() == 0) {
      CellPrimitives::MultiplyInt8Block(node, matrix, block);
      return;
    }
    const auto* bytes = reinterpret_cast<const uint8_t*>(block.values);
    SubtractZeroPoint(&bytes, 1, block.row_count * matrix.depth(), /*is_signed=*/true,
                      block.zero_point, node.scratch(quantized_rows_).data());
    std::fill_n(node.scratch(row_scales_).data(), block.row_count, block.scale);
    MultiplyQuantizedRows(node, matrix, block.row_count, block.sums);
  }

  void ApplyActivation(const RecurrentActivation& activation,
                       absl::Span<float> values) const override {
    if (activation.kind() == RecurrentActivation::Kind::kSignBit) {
      CellPrimitives::ApplyActivation(activation, values);
      return;
    }
    RunUnaryMicrokernel(activation.kind() == RecurrentActivation::Kind::kTanh ? tanh_ : clamp_,
                        {{activation.clamp().min, activation.clamp().max}}, values.data(),
                        values.data(), std::ssize(values));
  }

  void RunLstmStep(const LstmStep& step, const RecurrentActivation& activation) const override {
    if (activation.kind() == RecurrentActivation::Kind::kTanh && !step.has_layer_norm) {
      RunFusedLstmStep(step);
    } else {
      CellPrimitives::RunLstmStep(step, activation);
    }
  }

  void StoreFloats(absl::Span<const float> values, Tensor& tensor, int64_t start) const override {
    if (tensor.is_quantized()) {
      if (const auto quantizer = Quantizer::Create(tensor); quantizer.ok()) {
        quantizer->Quantize(values.data(), std::ssize(values),
                            tensor.data() + (start * tensor.element_size()));
        return;
      }
    }
    CellPrimitives::StoreFloats(values, tensor, start);
  }

 private:
  // Runs one GEMV for each tensor of `matrix`, and adds its results to `sums`. The caller sets the
  // members of `gemv` that describe the input rows.
  static void AccumulateGemv(const Node& node, const WeightMatrix& matrix, GemvParams gemv,
                             float* sums) {
    gemv.depth = gemv.value_stride = gemv.weight_stride = matrix.depth();
    gemv.output_stride = matrix.unit_count();
    for (const int input_index : matrix.input_indices()) {
      const Tensor& weights = node.input(input_index);
      gemv.weights = weights.data();
      gemv.columns = weights.dim(0);
      gemv.output = sums;
      gemv.epilogue.residual = sums;
      if (!gemv.is_float) gemv.scales = weights.quantization()->scales;
      RunGemv(gemv);
      sums += gemv.columns;
    }
  }

  // Multiplies the int16 rows in the scratch space by the int8 `matrix`.
  void MultiplyQuantizedRows(const Node& node, const WeightMatrix& matrix, int64_t row_count,
                             float* sums) const {
    AccumulateGemv(node, matrix,
                   {.is_float = false,
                    .values = node.scratch(quantized_rows_).data(),
                    .rows = row_count,
                    .epilogue = {.row_scales = node.scratch(row_scales_).data()}},
                   sums);
  }

  // Quantizes `block` dynamically and multiplies it by the int8 `matrix`. Returns false, and leaves
  // the sums unchanged, if a value is NaN or infinite.
  bool TryMultiplyQuantized(const Node& node, const WeightMatrix& matrix,
                            const RowBlock<float>& block) const {
    if (!QuantizeRowsToInt16(block.values, matrix.depth(), node.scratch(quantized_rows_).data(),
                             node.scratch(row_scales_).first(block.row_count))) {
      return false;
    }
    MultiplyQuantizedRows(node, matrix, block.row_count, block.sums);
    return true;
  }

  ElementwiseMicrokernel tanh_ =
      FindElementwiseMicrokernel(ElementwiseOpcode::kTanh, DataType::kFloat32);
  ElementwiseMicrokernel clamp_ =
      FindElementwiseMicrokernel(ElementwiseOpcode::kClamp, DataType::kFloat32);
  Scratch<int16_t> quantized_rows_;
  Scratch<float> row_scales_;
};

class RecurrentKernel final : public Kernel {
 public:
  absl::Status Prepare(Node& node) {
    TWITE_REJECT_UNLESS(node.op<RecurrentOperator>().has_cells(),
                        "LSTM kernel_type is BASIC; the SIMD kernel requires FULL");
    // A kernel starts without scratch space, so this reserves the operator's buffers again.
    TWITE_TRY(node.op().Check(node));
    primitives_.ReserveScratch(node);
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    node.op<RecurrentOperator>().RunCells(node, primitives_);
    return absl::OkStatus();
  }

 private:
  SimdCellPrimitives primitives_;
};

}  // namespace

StatusOrKernel CreateRecurrent(Node& node) { return Create<RecurrentKernel>(node); }

}  // namespace twite::cpu
