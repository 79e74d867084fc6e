// The kernel that runs an ElementwiseProgram, for a single elementwise node or a fused group.
#include "kernels/microkernels/elementwise/elementwise.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "interpreter/graph/tiled_kernel.h"
#include "interpreter/platform/tuning.h"
#include "kernels/common/strided_loop.h"
#include "kernels/cpu/copy/strided_copier.h"
#include "kernels/cpu/elementwise/program.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/per_thread_scratch.h"
#include "kernels/ops/fused/elementwise_group.h"

namespace twite::cpu {
namespace {

// Runs the program on one block of the output at a time. The axes of the output are collapsed as
// far as the broadcasting of the inputs allows. A block covers the inner axes completely, and a
// range of indices of the next axis, which is called the blocked axis.
class ElementwiseKernel final : public TiledKernel {
 public:
  absl::Status Prepare(Node& node) {
    node_ = &node;
    const Node* single_node = &node;
    TWITE_ASSIGN(program_, ElementwiseProgram::Compile(node.code() == kElementwiseGroup
                                                           ? node.op<ElementwiseGroup>().members()
                                                           : absl::MakeConstSpan(&single_node, 1),
                                                       node.outputs));
    PlanBlocks(node.output().shape());
    buffer_bytes_ = Memory::Align(std::min(tuning::kElementwiseBlockSize, node.output().size()) *
                                  program_.max_element_size);
    int64_t scratch_bytes = program_.temporary_count * buffer_bytes_;
    bool has_gathered_input = false;
    for (InputAccess& access : input_accesses_) {
      access.buffer_offset = scratch_bytes;
      if (access.kind == InputAccess::kBroadcast) scratch_bytes += kVectorBytes;
      if (access.kind == InputAccess::kGathered) {
        scratch_bytes += buffer_bytes_;
        has_gathered_input = true;
      }
    }
    // Without temporaries or gathered inputs no buffer has to stay in the cache, so one block can
    // cover the whole blocked axis.
    if (program_.instructions.size() == 1 && !has_gathered_input) block_length_ = outer_lengths_[0];
    scratch_ = PerThreadScratch(node, scratch_bytes);
    set_tiling({.tile_granularity = inner_size_,
                .cycles_per_element = tuning::kElementwiseCyclesPerInstruction *
                                      static_cast<float>(program_.instructions.size())});
    return absl::OkStatus();
  }

  bool CanOverwriteInput(int /*input*/) const override { return true; }
  bool CanStream(int input) const override {
    return node_->input(input).size() == node_->output().size();
  }

  void RunTile(const Node& node, const OutputTile& tile) const override {
    std::byte* scratch = scratch_.Get(node, tile.thread);
    std::array<ValueState, ElementwiseProgram::kMaxValues> values;
    for (const ElementwiseProgram::Literal& literal : program_.literals) {
      values[literal.value].operand = {literal.lanes.data(), ElementwiseOperand::kBroadcast};
    }
    for (const ElementwiseProgram::Input& input : program_.inputs) {
      values[input.value].buffered_length = 0;
    }
    const int64_t end = tile.range.end / inner_size_;
    std::array<int64_t, kMaxRank> indices;
    for (int64_t flat_index = tile.range.begin / inner_size_; flat_index < end;) {
      UnravelIndex(flat_index, outer_lengths_, indices.data());
      const int64_t length =
          std::min({block_length_, outer_lengths_[0] - indices[0], end - flat_index});
      for (size_t i = 0; i < input_accesses_.size(); ++i) {
        const ElementwiseProgram::Input& input = program_.inputs[i];
        int64_t offset = 0;
        for (size_t axis = 0; axis < outer_lengths_.size(); ++axis) {
          offset += indices[axis] * input_accesses_[i].outer_strides[axis];
        }
        LoadInput(input_accesses_[i], tile.GetInput(*input.tensor, offset), length, scratch,
                  values[input.value]);
      }
      RunBlock(node, tile, flat_index * inner_size_, length * inner_size_, scratch, values.data());
      flat_index += length;
    }
  }

 private:
  // Describes how a block reads one input of the program.
  struct InputAccess {
    enum Kind : uint8_t {
      kContiguous,  // The block reads the tensor in place.
      kBroadcast,   // The block reads one element, which `copier` replicates to a vector.
      kGathered,    // `copier` gathers the elements of the block into a buffer.
    };

    Kind kind;
    Shape outer_strides;  // The input's strides along the axes of `outer_lengths_`.
    StridedCopier copier;
    int64_t buffer_offset = 0;
  };

  // The location of a value in the current block. It is left uninitialized, because each tile
  // creates kMaxValues of these and uses few.
  struct ValueState {
    ValueState() {}  // NOLINT(modernize-use-equals-default)
    union {
      ElementwiseOperand operand;
    };
    // For an input that has a buffer, these are the arguments of the copy that filled it.
    const std::byte* buffered_source;
    int64_t buffered_length;
  };

  // Chooses the blocked axis and the access to each input.
  void PlanBlocks(const Shape& output_shape) {
    std::vector<StridedView> views;
    views.reserve(program_.inputs.size());
    for (const ElementwiseProgram::Input& input : program_.inputs) {
      views.push_back(input.tensor->size() == 1
                          ? StridedView{0, output_shape, Shape::Filled(output_shape.rank(), 0)}
                          : StridedView::FromShape(input.shape).BroadcastTo(output_shape));
    }
    const CollapsedAxes axes(views);
    const Shape& lengths = axes.lengths();
    int blocked_axis = 0;
    while (blocked_axis + 1 < lengths.rank() &&
           inner_size_ * lengths[blocked_axis] <= tuning::kElementwiseBlockSize / 2) {
      inner_size_ *= lengths[blocked_axis++];
    }
    block_length_ = tuning::kElementwiseBlockSize / inner_size_;
    outer_lengths_.assign(lengths.begin() + blocked_axis, lengths.end());
    input_accesses_.reserve(views.size());
    for (size_t i = 0; i < views.size(); ++i) {
      input_accesses_.push_back(
          PlanInputAccess(axes, views[i], blocked_axis, program_.inputs[i].tensor->element_size()));
    }
  }

  static InputAccess PlanInputAccess(const CollapsedAxes& axes, const StridedView& view,
                                     int blocked_axis, size_t element_size) {
    const Shape& lengths = axes.lengths();
    InputAccess access = {InputAccess::kContiguous};
    for (int axis = blocked_axis; axis < lengths.rank(); ++axis) {
      access.outer_strides.push_back(axes.GetStride(view, axis));
    }
    StridedCopier::Axes copy_axes;
    bool is_contiguous = true;
    bool is_broadcast = true;
    int64_t dst_stride = 1;
    for (int axis = 0; axis <= blocked_axis; dst_stride *= lengths[axis++]) {
      const int64_t src_stride = axes.GetStride(view, axis);
      copy_axes.push_back({lengths[axis], dst_stride, src_stride});
      is_contiguous = is_contiguous && src_stride == dst_stride;
      is_broadcast = is_broadcast && src_stride == 0;
    }
    if (is_contiguous) return access;
    if (is_broadcast) copy_axes = {{kVectorBytes / static_cast<int64_t>(element_size), 1, 0}};
    access.kind = is_broadcast ? InputAccess::kBroadcast : InputAccess::kGathered;
    access.copier = StridedCopier(copy_axes, element_size);
    return access;
  }

  // Points `value` at the input elements of a block, which start at `source` and cover `length`
  // indices of the blocked axis.
  static void LoadInput(const InputAccess& access, const std::byte* source, int64_t length,
                        std::byte* scratch, ValueState& value) {
    if (access.kind == InputAccess::kContiguous) {
      value.operand = {source};
      return;
    }
    const bool is_broadcast = access.kind == InputAccess::kBroadcast;
    if (is_broadcast) length = access.copier.outer_length();
    // An input that is the same for consecutive blocks, such as a bias, is copied only once.
    if (length <= value.buffered_length && source == value.buffered_source) return;
    std::byte* buffer = scratch + access.buffer_offset;
    access.copier.Run(source, buffer, 0, length);
    value.operand = {buffer,
                     is_broadcast ? ElementwiseOperand::kBroadcast : ElementwiseOperand::kArray};
    value.buffered_source = source;
    value.buffered_length = length;
  }

  // Runs all instructions on the output elements [begin, begin + count).
  void RunBlock(const Node& node, const OutputTile& tile, int64_t begin, int64_t count,
                std::byte* scratch, ValueState* values) const {
    for (const ElementwiseProgram::Instruction& instruction : program_.instructions) {
      std::byte* result = nullptr;
      if (instruction.output_index < 0) {
        result = scratch + (instruction.temporary_index * buffer_bytes_);
      } else if (Tensor& output = *node.outputs[instruction.output_index];
                 instruction.output_index == 0) {
        result = tile.output + ((begin - tile.range.begin) * output.element_size());
      } else {
        result = output.data() + (begin * output.element_size());
      }
      const auto& [a, b, c] = instruction.operands;
      instruction.microkernel(values[a].operand, values[b].operand, values[c].operand,
                              instruction.params, result, count);
      values[instruction.value].operand = {result};
    }
  }

  const Node* node_ = nullptr;
  ElementwiseProgram program_;
  std::vector<InputAccess> input_accesses_;  // There is one for each input of the program.
  // The lengths of the blocked axis and of the axes outside it, innermost first.
  std::vector<int64_t> outer_lengths_;
  int64_t inner_size_ = 1;    // The number of elements for each index of the blocked axis.
  int64_t block_length_ = 1;  // The maximum number of indices of the blocked axis in a block.
  int64_t buffer_bytes_ = 0;  // The size of the buffer of a temporary or a gathered input.
  PerThreadScratch<> scratch_;
};

}  // namespace

StatusOrKernel CreateElementwise(Node& node) { return Create<ElementwiseKernel>(node); }

}  // namespace twite::cpu
