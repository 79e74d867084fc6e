// The kernel of EMBEDDING_LOOKUP and GATHER for a constant table that is never loaded as a whole.
// It reads only the requested rows from the model file, and unpacks them if the type is sub-byte.
#include <cstdint>

#include "interpreter/graph/context.h"
#include "interpreter/graph/graph.h"
#include "interpreter/model/constant_decoder.h"
#include "interpreter/model/model_file.h"
#include "interpreter/platform/tuning.h"
#include "kernels/common/float_view.h"
#include "kernels/cpu/kernels.h"
#include "kernels/microkernels/elementwise/elementwise.h"
#include "kernels/ops/indexing/gather.h"
#include "kernels/ops/indexing/indices.h"

namespace twite::cpu {
namespace {

class EmbeddingLookupKernel final : public Kernel {
 public:
  absl::Status Prepare(Node& node) {
    const bool is_gather = node.code() == schema::BuiltinOperator_GATHER;
    table_input_index_ = is_gather ? 0 : 1;
    const Tensor& table = node.input(table_input_index_);
    const TensorInfo* info =
        table.is_constant() ? node.graph().constants().GetStoredInfo(table) : nullptr;
    TWITE_REJECT_UNLESS(info != nullptr && info->sparsity == nullptr && table.size() > 0,
                        "the table is ",
                        info == nullptr     ? "not stored in the model file"
                        : table.size() == 0 ? "empty"
                                            : "sparse",
                        "; the row lookup kernel requires a dense, non-empty constant of the file");
    constexpr TypeSet kTableTypes = kFloatComputeTypes | kSubByteTypes;
    TWITE_REJECT_UNLESS(kTableTypes.contains(table.type()), "table type is ", table.type(),
                        "; the row lookup kernel supports ", kTableTypes);
    row_length_ = table.size() / table.dim(0);
    if (is_gather) {
      const auto& sizes = node.op<Gather>().sizes();
      TWITE_REJECT_UNLESS(sizes.axis == table.dim(0) && sizes.inner == row_length_,
                          "the gathered axis has ", sizes.axis, " slices of ", sizes.inner,
                          " elements; the row lookup kernel supports only axis 0");
    }
    const int64_t row_bits = row_length_ * StoredBits(table.type());
    TWITE_REJECT_UNLESS(row_bits % 8 == 0, "a table row has ", row_bits,
                        " bits; the row lookup kernel requires a multiple of ", int64_t{8});
    row_bytes_ = row_bits / 8;
    table_data_ = info->stored;
    is_sub_byte_ = kSubByteTypes.contains(table.type());
    uses_pread_ = ShouldReadWithPread(node);
    TWITE_REJECT_UNLESS(is_sub_byte_ || uses_pread_, "table type is ", table.type(),
                        " and its size is ", table_data_.size(),
                        " bytes; the row lookup kernel is only for sub-byte tables and for few "
                        "rows of a large table");
    node.graph().context().model->file().MarkReadByRuns();
    if (is_sub_byte_) packed_row_ = node.Reserve<uint8_t>(row_bytes_);
    const Quantization* quantization = table.quantization().get();
    if (is_gather || (node.output().type() == table.type() &&
                      (quantization == nullptr || quantization->per_tensor()))) {
      return absl::OkStatus();
    }
    TWITE_REJECT_UNLESS(
        node.output().type() == DataType::kFloat32 &&
            StorageType(table.type()) == DataType::kInt8 && quantization != nullptr,
        "table type is ", table.type(), " and output type is ", node.output().type(),
        "; the row lookup kernel converts only quantized int8, int4 and int2 to float32");
    block_size_ = quantization->block_size > 0 && !quantization->per_tensor()
                      ? quantization->block_size
                      : row_length_;
    TWITE_REJECT_UNLESS(
        row_length_ % block_size_ == 0 &&
            (quantization->per_tensor() || quantization->block_size > 0 || quantization->axis == 0),
        "table quantization has axis ", quantization->axis, " and block_size ",
        quantization->block_size,
        "; the row lookup kernel requires one scale, axis 0, or a block_size that divides the row "
        "length ",
        row_length_);
    dequantize_microkernel_ =
        FindElementwiseMicrokernel(ElementwiseOpcode::kToFloat, DataType::kInt8);
    quantized_row_ = node.Reserve<int8_t>(row_length_);
    return absl::OkStatus();
  }

  bool ReadsInput(int input) const override { return input != table_input_index_; }

  absl::Status Run(Node& node) override {
    const Tensor& table = node.input(table_input_index_);
    const Tensor& indices = node.input(1 - table_input_index_);
    TWITE_TRY(CheckIndices(indices, table.dim(0)));
    for (int64_t i = 0; i < indices.size(); ++i) {
      const int64_t row = GetIntegerAt(indices, i);
      std::byte* output = node.output().data() + (i * row_length_ * node.output().element_size());
      if (dequantize_microkernel_ == nullptr) {
        TWITE_TRY(ReadRow(node, row, output));
        continue;
      }
      int8_t* quantized_row = node.scratch(quantized_row_).data();
      TWITE_TRY(ReadRow(node, row, quantized_row));
      for (int64_t column = 0, block = row * (row_length_ / block_size_); column < row_length_;
           column += block_size_, ++block) {
        const Quantization& quantization = *table.quantization();
        RunUnaryMicrokernel(
            dequantize_microkernel_,
            {{quantization.scale(block), static_cast<float>(quantization.zero_point(block)) +
                                             quantization.zero_point_fraction(block)}},
            quantized_row + column, output + (column * sizeof(float)), block_size_);
      }
    }
    return absl::OkStatus();
  }

 private:
  // Returns whether to read rows with pread instead of through the mapping. A page fault on one row
  // can make megabytes around it resident. A system call does not, and its cost is negligible in a
  // model that has large layers.
  bool ShouldReadWithPread(const Node& node) const {
    const Context& context = node.graph().context();
    return context.model->file().can_read_unmapped() &&
           table_data_.size() >= tuning::kMinPreadTableBytes &&
           context.weight_allocator.expected_size() >= tuning::kMinPreadTableBytes &&
           row_bytes_ >= tuning::kMinPreadRowBytes &&
           node.output().size() <=
               node.input(table_input_index_).size() / tuning::kMinPreadTableToOutputRatio;
  }

  absl::Status ReadRow(const Node& node, int64_t row, void* dst) const {
    absl::Span<const uint8_t> bytes = table_data_.subspan(row * row_bytes_, row_bytes_);
    if (uses_pread_) {
      auto* read_buffer =
          is_sub_byte_ ? node.scratch(packed_row_).data() : static_cast<uint8_t*>(dst);
      TWITE_TRY(node.graph().context().model->file().ReadUnmapped(bytes, read_buffer));
      bytes = {read_buffer, bytes.size()};
    }
    if (is_sub_byte_) {
      UnpackSubByte(node.input(table_input_index_).type(), bytes,
                    {static_cast<uint8_t*>(dst), static_cast<size_t>(row_length_)});
    }
    return absl::OkStatus();
  }

  int table_input_index_ = 0;
  int64_t row_length_ = 0;
  int64_t row_bytes_ = 0;
  int64_t block_size_ = 0;  // The number of consecutive elements that share one scale.
  bool is_sub_byte_ = false;
  bool uses_pread_ = false;
  absl::Span<const uint8_t> table_data_;
  ElementwiseMicrokernel dequantize_microkernel_ = nullptr;
  Scratch<uint8_t> packed_row_;
  Scratch<int8_t> quantized_row_;
};

}  // namespace

StatusOrKernel CreateEmbeddingLookup(Node& node) { return Create<EmbeddingLookupKernel>(node); }

}  // namespace twite::cpu
