#include "twite/single_op_model.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kernels/common/float_view.h"
#include "tests/harness/or_die.h"

namespace twite::test {
namespace {

void Require(bool condition, const std::string& message) {
  if (!condition) OrDie(Invalid(message));
}

// Returns symmetric scales that map each channel's largest magnitude to the type's maximum.
Quantization ComputeSymmetricScales(const TestTensor& tensor,
                                    const std::vector<float>& float_values, bool per_channel) {
  per_channel = per_channel && tensor.quantization() != nullptr && !tensor.shape().empty();
  const Shape& shape = tensor.shape();
  const int axis = per_channel ? tensor.quantization()->axis : 0;
  const int64_t inner_size = shape.Product(axis + 1, shape.rank());
  const auto limit = static_cast<float>(GetIntegerRange(tensor.type()).second);
  std::vector<float> scales(per_channel ? shape[axis] : 1);
  for (size_t i = 0; i < float_values.size(); ++i) {
    float& scale = scales[i / inner_size % scales.size()];
    scale = std::max(scale, std::abs(float_values[i]) / limit);
  }
  std::replace(scales.begin(), scales.end(), 0.0F, 1.0F);
  return {.scales = std::move(scales), .axis = axis};
}

}  // namespace

SingleOpModel::SingleOpModel() : node_{.op = BuiltinOperator_CUSTOM} {}
SingleOpModel::~SingleOpModel() = default;

int SingleOpModel::AddOperand(const TestTensor& tensor, std::vector<int>& operands) {
  tensors_.push_back(tensor);
  return operands.emplace_back(static_cast<int>(tensors_.size()) - 1);
}

int SingleOpModel::AddInput(const TensorData& tensor) {
  return AddOperand(tensor.ToTestTensor(), node_.inputs);
}

int SingleOpModel::AddVariableInput(const TensorData& tensor) {
  return AddOperand(tensor.ToTestTensor().Variable(), node_.inputs);
}

int SingleOpModel::AddConstant(const TensorData& tensor, const Values& values) {
  return AddOperand(tensor.ToTestTensor(values).Const(), node_.inputs);
}

int SingleOpModel::AddNullInput() { return node_.inputs.emplace_back(-1); }

int SingleOpModel::AddOutput(const TensorData& tensor) {
  return AddOperand(tensor.ToTestTensor(), node_.outputs);
}

int SingleOpModel::AddIntermediate(TensorType type, const std::vector<float>& scales,
                                   const std::vector<int64_t>& zero_points) {
  const TensorData tensor(type, {0}, 0, 0, 0, 0, true, scales, zero_points);
  return AddOperand(tensor.ToTestTensor(), node_.intermediates);
}

void SingleOpModel::SetOptionsTable(flatbuffers::Offset<void> table) {
  node_.options = {};
  if (table.IsNull()) return;
  builder_.Finish(table);
  node_.options.bytes.assign(builder_.GetBufferSpan().begin(), builder_.GetBufferSpan().end());
  builder_.Clear();
}

void SingleOpModel::SetBuiltinOp(BuiltinOperator op, BuiltinOptions type,
                                 flatbuffers::Offset<void> options) {
  SetOptionsTable(options);
  node_.op = op;
  node_.options.type = type;
}

void SingleOpModel::SetBuiltinOp(BuiltinOperator op, BuiltinOptions2 type,
                                 flatbuffers::Offset<void> options) {
  SetOptionsTable(options);
  node_.op = op;
  node_.options.second_type = type;
}

void SingleOpModel::SetCustomOp(const std::string& name, const std::vector<uint8_t>& options,
                                const std::function<void(Registry&)>& register_op) {
  node_.op = name.c_str();
  node_.options = {};
  node_.options.bytes = options;
  if (register_op == nullptr) return;
  auto registry =
      std::make_shared<Registry>(options_.registry ? *options_.registry : *BuiltinRegistry());
  register_op(*registry);
  options_.registry = std::move(registry);
}

void SingleOpModel::BuildInterpreter(const std::vector<std::vector<int>>& input_shapes) {
  BuildInterpreter(input_shapes, options_.num_threads, false, true);
}

void SingleOpModel::BuildInterpreter(const std::vector<std::vector<int>>& input_shapes,
                                     int num_threads, bool /*allow_fp32_relax_to_fp16*/,
                                     bool /*apply_delegate*/, bool allocate_and_delegate) {
  for (size_t i = 0; i < std::min(input_shapes.size(), node_.inputs.size()); ++i) {
    if (node_.inputs[i] < 0 || input_shapes[i].empty()) continue;
    TestTensor& input = tensors_[node_.inputs[i]];
    if (input.role() == TestTensor::Role::kConstant) continue;
    input = input.Reshaped({input_shapes[i].begin(), input_shapes[i].end()});
  }
  options_.num_threads = std::max(num_threads, 1);
  Build();
  if (allocate_and_delegate) OrDie(comparison_->AllocateTensors());
}

void SingleOpModel::Build() {
  ModelBuilder model;
  for (int index = 0; index < std::ssize(tensors_); ++index) {
    if (std::count(node_.inputs.begin(), node_.inputs.end(), index) > 0) {
      model.Add(tensors_[index]);
    } else {
      model.AddResult(tensors_[index]);
    }
  }
  model.AddNode(node_);
  model.SetOutputs(node_.outputs);
  comparison_ = std::make_unique<KernelComparison>(
      OrDie(KernelComparison::Create(OrDie(model.Build()), options_)));
}

// A loaded model is immutable, so this builds a new one and copies the other inputs' values.
void SingleOpModel::ReplaceTensor(int index, const TestTensor& tensor) {
  tensors_[index] = tensor;
  const std::unique_ptr<KernelComparison> previous = std::move(comparison_);
  Build();
  OrDie(comparison_->AllocateTensors());
  for (const int input : node_.inputs) {
    if (input < 0 || input == index || GetTensor(input).is_constant()) continue;
    const Tensor& values = *OrDie(previous->reference().GetTensor(input));
    if (values.data() != nullptr) OrDie(GetTensor(input).CopyFrom(values));
  }
}

TfLiteStatus SingleOpModel::AllocateTensors() {
  Require(comparison_ != nullptr, "BuildInterpreter has not been called");
  status_ = comparison_->AllocateTensors();
  return status_.ok() ? kTfLiteOk : kTfLiteError;
}

absl::Status SingleOpModel::InvokeAndCompare() {
  Require(comparison_ != nullptr, "BuildInterpreter has not been called");
  KernelComparison::Outcome outcome = comparison_->Invoke();
  status_ = std::move(outcome.run);
  return outcome.agreement;
}

Tensor& SingleOpModel::GetTensor(int index) const {
  Require(comparison_ != nullptr, "BuildInterpreter has not been called");
  return *OrDie(comparison_->reference().GetTensor(index));
}

Tensor& SingleOpModel::GetTypedTensor(int index, TensorType type) const {
  Tensor& tensor = GetTensor(index);
  const auto expected_type = static_cast<DataType>(type);
  Require(StorageType(tensor.type()) == StorageType(expected_type),
          absl::StrCat("tensor ", index, " is ", tensor, ", not ", expected_type));
  OrDie(tensor.Allocate());
  return tensor;
}

void SingleOpModel::Populate(int index, TensorType type, const Values& values, int offset) {
  Tensor& tensor = GetTypedTensor(index, type);
  const int64_t count = std::ssize(values.scalars());
  Require(!tensor.is_constant(), absl::StrCat("tensor ", index, " is a constant"));
  Require(offset >= 0 && offset + count <= tensor.size(),
          absl::StrCat(count, " values from element ", offset, " do not fit ", tensor));
  for (int64_t i = 0; i < count; ++i) {
    OrDie(values.scalars()[i].Store(tensor.type(), tensor.data(), offset + i));
  }
  OrDie(tensor.CopyStringData());
}

void SingleOpModel::PopulateStringTensor(int index, const std::vector<std::string>& values) {
  if (std::ssize(values) != GetTensor(index).size()) {
    ReplaceTensor(index, tensors_[index].Reshaped({std::ssize(values)}));
  }
  PopulateTensor(index, values);
}

void SingleOpModel::PopulateFromFloats(int index, TensorType type,
                                       const std::vector<float>& float_values) {
  Tensor& tensor = GetTypedTensor(index, type);
  Require(!tensor.is_constant() && std::ssize(float_values) <= tensor.size(),
          absl::StrCat("cannot write ", float_values.size(), " values to tensor ", index, ", ",
                       tensor));
  QuantizeFromFloat(float_values, tensor, 0);
}

void SingleOpModel::PerChannelQuantizeBias(int index, const std::vector<float>& float_values) {
  PopulateFromFloats(index, static_cast<TensorType>(GetTensor(index).type()), float_values);
}

void SingleOpModel::PerChannelSymmetricQuantizeAndPopulate(int index,
                                                           const std::vector<float>& float_values) {
  FitScalesAndPopulate(index, float_values, /*per_channel=*/true);
}

void SingleOpModel::SignedSymmetricQuantizeAndPopulate(int index,
                                                       const std::vector<float>& float_values) {
  FitScalesAndPopulate(index, float_values, /*per_channel=*/false);
}

void SingleOpModel::FitScalesAndPopulate(int index, const std::vector<float>& float_values,
                                         bool per_channel) {
  const auto type = static_cast<TensorType>(GetTensor(index).type());
  ReplaceTensor(index, tensors_[index].Quantized(
                           ComputeSymmetricScales(tensors_[index], float_values, per_channel)));
  PopulateFromFloats(index, type, float_values);
}

std::vector<int> SingleOpModel::GetTensorShape(int index) const {
  const Shape& shape =
      comparison_ != nullptr ? GetTensor(index).shape() : tensors_.at(index).shape();
  return {shape.begin(), shape.end()};
}

int SingleOpModel::GetTensorSize(int index) const {
  return static_cast<int>(GetTensor(index).size());
}

float SingleOpModel::GetScale(int index) const {
  const auto& quantization = tensors_.at(index).quantization();
  return quantization == nullptr ? 0 : quantization->scale();
}

int32_t SingleOpModel::GetZeroPoint(int index) const {
  const auto& quantization = tensors_.at(index).quantization();
  return quantization == nullptr ? 0 : quantization->zero_point();
}

}  // namespace twite::test
