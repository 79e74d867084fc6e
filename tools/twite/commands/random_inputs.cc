#include "tools/twite/commands/random_inputs.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/twite/formats/conversions.h"
#include "twite/float_conversion.h"
#include "twite/scalar.h"
#include "twite/schema/model_generated.h"

namespace twite::cli {
namespace {

constexpr int64_t kNotAnIndex = INT64_MAX;

// Propagates the table size of each lookup backwards to the tensors that supply its indices,
// through operators that preserve values. The operators are not validated yet, so any operand may
// be missing.
std::vector<int64_t> FindIndexLimits(const SubgraphInfo& subgraph) {
  std::vector<int64_t> limits(subgraph.tensors.size(), kNotAnIndex);
  for (auto op = subgraph.operators.rbegin(); op != subgraph.operators.rend(); ++op) {
    const auto get_operand = [&](size_t i) { return i < op->inputs.size() ? op->inputs[i] : -1; };
    const auto get_shape = [&](size_t i) {
      return get_operand(i) < 0 ? Shape() : subgraph.tensors[get_operand(i)].shape;
    };
    const auto apply_limit = [&](size_t i, int64_t row_count) {
      if (get_operand(i) >= 0) limits[get_operand(i)] = std::min(limits[get_operand(i)], row_count);
    };
    const auto apply_axis_limit = [&](size_t indices, const Shape& table, int axis) {
      if (axis < 0) axis += table.rank();
      apply_limit(indices, axis >= 0 && axis < table.rank() ? table[axis] : 1);
    };
    switch (op->code) {
      case schema::BuiltinOperator_GATHER: {
        const auto* options = op->source->builtin_options_as_GatherOptions();
        apply_axis_limit(1, get_shape(0), options == nullptr ? 0 : options->axis());
        break;
      }
      case schema::BuiltinOperator_EMBEDDING_LOOKUP:
        apply_axis_limit(0, get_shape(1), 0);
        break;
      case schema::BuiltinOperator_GATHER_ND:
        for (const int64_t row_count : get_shape(0)) apply_limit(1, row_count);
        break;
      case schema::BuiltinOperator_CAST:
      case schema::BuiltinOperator_EXPAND_DIMS:
      case schema::BuiltinOperator_RESHAPE:
      case schema::BuiltinOperator_SLICE:
      case schema::BuiltinOperator_SQUEEZE:
      case schema::BuiltinOperator_STRIDED_SLICE:
      case schema::BuiltinOperator_TRANSPOSE:
        if (!op->outputs.empty() && op->outputs[0] >= 0) apply_limit(0, limits[op->outputs[0]]);
        break;
      default:
        break;
    }
  }
  return limits;
}

std::pair<int64_t, int64_t> ChooseIntegerRange(const Tensor& input, int64_t index_limit) {
  const auto [min, max] = GetIntegerRange(input.type());
  if (index_limit != kNotAnIndex) return {0, std::clamp<int64_t>(index_limit - 1, 0, max)};
  if (input.is_quantized() ? input.element_size() <= 2 : input.element_size() == 1) {
    return {min, max};
  }
  // Other integer inputs are probably masks or, if they have one element, counts.
  return {input.size() == 1 ? 1 : 0, 1};
}

}  // namespace

RandomInputs::RandomInputs(const SubgraphInfo& subgraph, uint64_t seed)
    : index_limits_(FindIndexLimits(subgraph)), engine_(seed) {}

absl::Status RandomInputs::Fill(Tensor& input) {
  TWITE_TRY(input.Allocate());
  if (kAnyIntegerTypes.contains(input.type())) return FillIntegers(input);
  if (input.type() == DataType::kString) return FillStrings(input);
  if (input.type() == DataType::kBool) {
    for (bool& value : input.values<bool>()) value = DrawInteger(0, 1) == 1;
    return absl::OkStatus();
  }
  if (kComplexTypes.contains(input.type())) {
    return Dispatch<kComplexTypes>(input.type(), [&]<typename T>() {
      for (T& value : input.values<T>()) value = T{DrawUniform(), DrawUniform()};
    });
  }
  TWITE_REQUIRE(kAnyFloatTypes.contains(input.type()), "there are no random values of ",
                input.type());
  std::vector<float> floats(input.size());
  for (float& value : floats) value = DrawUniform();
  return WriteFromFloats(floats, input);
}

absl::Status RandomInputs::FillInRange(double low, double high, Tensor& input) {
  const bool is_integer = !kAnyFloatTypes.contains(input.type());
  TWITE_REQUIRE(low <= high, "the range from ", low, " to ", high, " is empty");
  TWITE_TRY(input.Allocate());
  for (int64_t i = 0; i < input.size(); ++i) {
    const double value = low + (DrawUniform() * (high - low + (is_integer ? 1 : 0)));
    TWITE_TRY(Scalar(is_integer ? std::floor(value) : value).Store(input.type(), input.data(), i));
  }
  return absl::OkStatus();
}

absl::Status RandomInputs::FillIntegers(Tensor& input) {
  const auto range = ChooseIntegerRange(input, index_limits_[input.index()]);
  return Dispatch<kIntegerTypes>(StorageType(input.type()), [&]<typename T>() {
    for (T& value : input.values<T>())
      value = static_cast<T>(DrawInteger(range.first, range.second));
  });
}

absl::Status RandomInputs::FillStrings(Tensor& input) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  for (std::string_view& value : input.values<std::string_view>()) {
    const int64_t start = DrawInteger(0, std::ssize(kLetters) - 1);
    value = kLetters.substr(start, DrawInteger(1, 8));
  }
  return absl::OkStatus();
}

int64_t RandomInputs::DrawInteger(int64_t min, int64_t max) {
  return min + static_cast<int64_t>(engine_() % static_cast<uint64_t>(max - min + 1));
}

float RandomInputs::DrawUniform() { return static_cast<float>(engine_() >> 40U) * 0x1p-24F; }

}  // namespace twite::cli
