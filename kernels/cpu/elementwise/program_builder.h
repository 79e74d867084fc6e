#ifndef TWITE_KERNELS_CPU_ELEMENTWISE_PROGRAM_BUILDER_H_
#define TWITE_KERNELS_CPU_ELEMENTWISE_PROGRAM_BUILDER_H_

#include <array>
#include <memory>
#include <vector>

#include "kernels/cpu/elementwise/program.h"

namespace twite::cpu {

template <typename... Numbers>
ElementwiseParams MakeElementwiseParams(Numbers... numbers) {
  return {{static_cast<float>(numbers)...}};
}

// Builds an ElementwiseProgram. Every `int` argument and result is the index of an SSA value.
class ElementwiseProgramBuilder {
 public:
  // Expresses an 8-bit value as (*entries)[source].
  struct LookupTable {
    int source;
    const ElementwiseProgram::Table* entries;
  };

  // Returns the value that `tensor` is bound to. An unbound tensor becomes an input of the program,
  // which is broadcast from `shape`.
  int GetValue(const Tensor& tensor, const Shape& shape);
  int GetValue(const Tensor& tensor) { return GetValue(tensor, tensor.shape()); }
  int AddLiteral(float number);
  // Records that `value` holds `tensor`. Returns false unless `value` is the result of an
  // instruction and is not yet bound.
  bool BindTensor(const Tensor& tensor, int value);

  int value_count() const { return static_cast<int>(values_.size()); }
  DataType GetType(int value) const { return values_[value].type; }
  // If `value` is not the result of a lookup, this returns the identity table over `value` itself.
  LookupTable GetLookupTable(int value) const;

  // Appends an instruction and returns its result. Rejects a `type` for which `opcode` has no
  // micro-kernel.
  absl::StatusOr<int> Emit(ElementwiseOpcode opcode, DataType type, DataType result_type,
                           std::array<int, 3> operands, const ElementwiseParams& params = {});
  absl::StatusOr<int> EmitUnary(ElementwiseOpcode opcode, DataType type, DataType result_type,
                                int operand, const ElementwiseParams& params = {}) {
    return Emit(opcode, type, result_type, {operand, operand, operand}, params);
  }
  absl::StatusOr<int> EmitLookup(int source, std::unique_ptr<ElementwiseProgram::Table> table,
                                 DataType result_type);

  // Eliminates the instructions and inputs that `outputs` do not depend on, allocates temporary
  // buffers to the remaining results, and returns the program.
  absl::StatusOr<ElementwiseProgram> Build(absl::Span<Tensor* const> outputs);

 private:
  struct Value {
    DataType type;
    int instruction_index = -1;  // It is negative for inputs and literals.
    ElementwiseOpcode opcode = {};
    const ElementwiseProgram::Table* table = nullptr;
    const Tensor* tensor = nullptr;  // The node output that is bound to this value, if any.
  };

  int AddValue(const Value& value);

  ElementwiseProgram program_;
  std::vector<Value> values_;
};

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_ELEMENTWISE_PROGRAM_BUILDER_H_
