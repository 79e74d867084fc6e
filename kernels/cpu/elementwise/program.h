#ifndef TWITE_KERNELS_CPU_ELEMENTWISE_PROGRAM_H_
#define TWITE_KERNELS_CPU_ELEMENTWISE_PROGRAM_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/types/span.h"
#include "kernels/microkernels/elementwise/elementwise.h"
#include "kernels/ops/fused/elementwise_group.h"
#include "twite/operator.h"

namespace twite::cpu {

// A list of micro-kernel calls that computes a group of elementwise nodes on one block of elements.
// The outputs of all nodes have the same shape. The program is in SSA form: each input, literal and
// instruction defines one value, which operands refer to by its index.
struct ElementwiseProgram {
  static constexpr int kMaxNodes = ElementwiseGroup::kMaxMemberCount;
  static constexpr int kMaxValues = 10 * kMaxNodes;

  // Maps the bit pattern of one 8-bit value to that of another.
  using Table = std::array<uint8_t, 256>;

  // A tensor that no node of the group produces.
  struct Input {
    const Tensor* tensor;
    Shape shape;  // The shape with which `tensor` is broadcast to the output.
    int value;
  };
  // A float32 constant, broadcast to one vector.
  struct Literal {
    std::array<float, kVectorBytes / sizeof(float)> lanes;
    int value;
  };
  struct Instruction {
    ElementwiseMicrokernel microkernel;
    std::array<int, 3> operands;
    ElementwiseParams params;
    int value;
    // The result is written to program output `output_index`. If that is negative, it is written to
    // the temporary buffer `temporary_index`.
    int output_index = -1;
    int temporary_index = -1;
  };

  // Compiles `nodes`, which are in execution order. The last node must produce outputs[0].
  static absl::StatusOr<ElementwiseProgram> Compile(absl::Span<const Node* const> nodes,
                                                    absl::Span<Tensor* const> outputs);
  // Returns whether `node`, which must have passed its operator's checks, can be part of a program.
  static bool SupportsNode(const Node& node);
  // Returns the operators for which SupportsNode can be true.
  static absl::Span<const schema::BuiltinOperator> GetSupportedOperators();

  std::vector<Input> inputs;
  std::vector<Literal> literals;
  std::vector<Instruction> instructions;
  std::vector<std::unique_ptr<Table>> tables;
  int temporary_count = 0;
  size_t max_element_size = 0;  // The largest element size of any value, in bytes.
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_ELEMENTWISE_PROGRAM_H_
