#include "kernels/cpu/elementwise/program_builder.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/common/packing.h"
#include "kernels/cpu/supported_types.h"

namespace twite::cpu {

int ElementwiseProgramBuilder::AddValue(const Value& value) {
  values_.push_back(value);
  program_.max_element_size = std::max(program_.max_element_size, ElementSize(value.type));
  return value_count() - 1;
}

int ElementwiseProgramBuilder::GetValue(const Tensor& tensor, const Shape& shape) {
  for (int value = 0; value < value_count(); ++value) {
    if (values_[value].tensor == &tensor) return value;
  }
  for (const ElementwiseProgram::Input& input : program_.inputs) {
    if (input.tensor == &tensor && input.shape == shape) return input.value;
  }
  program_.inputs.push_back({&tensor, shape, AddValue({tensor.type()})});
  return program_.inputs.back().value;
}

int ElementwiseProgramBuilder::AddLiteral(float number) {
  ElementwiseProgram::Literal& literal = program_.literals.emplace_back();
  literal.lanes.fill(number);
  return literal.value = AddValue({DataType::kFloat32});
}

bool ElementwiseProgramBuilder::BindTensor(const Tensor& tensor, int value) {
  if (values_[value].instruction_index < 0 || values_[value].tensor != nullptr) return false;
  values_[value].tensor = &tensor;
  return true;
}

ElementwiseProgramBuilder::LookupTable ElementwiseProgramBuilder::GetLookupTable(int value) const {
  static constexpr auto kIdentity = [] {
    ElementwiseProgram::Table table = {};
    std::iota(table.begin(), table.end(), 0);
    return table;
  }();
  const Value& info = values_[value];
  if (info.table == nullptr) return {value, &kIdentity};
  return {program_.instructions[info.instruction_index].operands[0], info.table};
}

absl::StatusOr<int> ElementwiseProgramBuilder::Emit(ElementwiseOpcode opcode, DataType type,
                                                    DataType result_type,
                                                    std::array<int, 3> operands,
                                                    const ElementwiseParams& params) {
  // Fusing a * sigmoid(b) into a / (1 + e^-b) saves a multiplication and a pass over the block.
  for (int i = 0; i < 2 && opcode == ElementwiseOpcode::kMultiply; ++i) {
    const Value& factor = values_[operands[i]];
    if (factor.instruction_index < 0 || factor.opcode != ElementwiseOpcode::kLogistic) continue;
    const int argument = program_.instructions[factor.instruction_index].operands[0];
    operands = {operands[1 - i], argument, argument};
    opcode = ElementwiseOpcode::kMulSigmoid;
  }
  const ElementwiseMicrokernel microkernel = FindElementwiseMicrokernel(opcode, type);
  TWITE_REJECT_UNLESS(microkernel != nullptr,
                      DescribeUnsupportedType("element", type, [&](DataType candidate) {
                        return FindElementwiseMicrokernel(opcode, candidate) != nullptr;
                      }));
  const int value = AddValue({result_type, static_cast<int>(program_.instructions.size()), opcode});
  program_.instructions.push_back({microkernel, operands, params, value});
  return value;
}

absl::StatusOr<int> ElementwiseProgramBuilder::EmitLookup(
    int source, std::unique_ptr<ElementwiseProgram::Table> table, DataType result_type) {
  TWITE_ASSIGN(const int value, EmitUnary(ElementwiseOpcode::kLookUp, result_type, result_type,
                                          source, {.table = table->data()}));
  values_[value].table = program_.tables.emplace_back(std::move(table)).get();
  return value;
}

absl::StatusOr<ElementwiseProgram> ElementwiseProgramBuilder::Build(
    absl::Span<Tensor* const> outputs) {
  TWITE_REJECT_UNLESS(value_count() <= ElementwiseProgram::kMaxValues, "the program has ",
                      int64_t{value_count()}, " values; the SIMD kernel supports at most ",
                      int64_t{ElementwiseProgram::kMaxValues});
  std::vector<ElementwiseProgram::Instruction>& instructions = program_.instructions;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    instructions[values_[GetValue(*outputs[i])].instruction_index].output_index = i;
  }
  // This is a backward liveness scan. A value is allocated a temporary at its last use, and the
  // temporary is freed at the value's definition.
  std::vector<uint8_t> is_used(values_.size());
  std::vector<int> free_temporaries;
  for (auto instruction = instructions.rbegin(); instruction != instructions.rend();
       ++instruction) {
    if (instruction->output_index < 0 && is_used[instruction->value] == 0) continue;
    for (const int operand : instruction->operands) {
      if (std::exchange(is_used[operand], 1) != 0) continue;
      const int producer = values_[operand].instruction_index;
      if (producer < 0 || instructions[producer].output_index >= 0) continue;
      if (free_temporaries.empty()) free_temporaries.push_back(program_.temporary_count++);
      instructions[producer].temporary_index = free_temporaries.back();
      free_temporaries.pop_back();
    }
    if (instruction->temporary_index >= 0) free_temporaries.push_back(instruction->temporary_index);
  }
  std::erase_if(instructions, [](const auto& instruction) {
    return instruction.output_index < 0 && instruction.temporary_index < 0;
  });
  std::erase_if(program_.inputs, [&](const auto& input) { return is_used[input.value] == 0; });
  return std::move(program_);
}

}  // namespace twite::cpu
