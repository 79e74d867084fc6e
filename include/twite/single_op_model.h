// The operator test harness. New tests use the declarative form in twite/op_case.h, which this
// header includes. SingleOpModel runs tests that were written for TensorFlow Lite's class of the
// same name, after their includes and namespace are changed.
#ifndef TWITE_SINGLE_OP_MODEL_H_
#define TWITE_SINGLE_OP_MODEL_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "twite/op_case.h"
#include "twite/tensor_data.h"

namespace twite::test {

enum TfLiteStatus : uint8_t { kTfLiteOk, kTfLiteError };

// Returns matchers for ElementsAreArray. NaN matches NaN.
template <typename T = float>
std::vector<::testing::Matcher<T>> ArrayFloatNear(
    const std::vector<std::type_identity_t<T>>& values, float max_abs_error = 1e-5F,
    float max_relative_error = 0) {
  std::vector<::testing::Matcher<T>> matchers;
  for (const T value : values) {
    const T relative = std::isfinite(value) ? max_relative_error * std::abs(value) : 0;
    matchers.push_back(::testing::NanSensitiveFloatNear(value, std::max(max_abs_error, relative)));
  }
  return matchers;
}

// A single-node model. The process aborts if the model is built incorrectly or fails to allocate.
class SingleOpModel {
 public:
  SingleOpModel();
  SingleOpModel(const SingleOpModel&) = delete;
  SingleOpModel& operator=(const SingleOpModel&) = delete;
  virtual ~SingleOpModel();

  // Each of these adds the node's next operand, and returns the index of its tensor.
  int AddInput(const TensorData& tensor);
  int AddVariableInput(const TensorData& tensor);
  int AddNullInput();
  int AddOutput(const TensorData& tensor);
  int AddIntermediate(TensorType type, const std::vector<float>& scales,
                      const std::vector<int64_t>& zero_points);
  template <typename T>
  int AddConstInput(const TensorData& tensor, const std::vector<T>& values) {
    return AddConstant(tensor, values);
  }
  template <typename T>
  int AddConstInput(const TensorData& tensor, std::initializer_list<T> values) {
    return AddConstant(tensor, std::vector<T>(values));
  }
  template <typename T>
  int AddConstInput(TensorType type, const std::vector<T>& values, const std::vector<int>& shape) {
    return AddConstant({type, shape}, values);
  }
  template <typename T>
  int AddConstInput(TensorType type, std::initializer_list<T> values,
                    const std::vector<int>& shape) {
    return AddConstant({type, shape}, std::vector<T>(values));
  }

  // `options` is a table in builder_.
  void SetBuiltinOp(BuiltinOperator op, BuiltinOptions type, flatbuffers::Offset<void> options);
  void SetBuiltinOp(BuiltinOperator op, BuiltinOptions2 type, flatbuffers::Offset<void> options);

  // Runs the class Op as the custom operator `name`.
  template <typename Op>
  void SetCustomOp(const std::string& name, const std::vector<uint8_t>& options = {}) {
    SetCustomOp(name, options, [&](Registry& registry) { registry.AddCustom<Op>(name); });
  }
  // `register_op` receives a copy of the builtin registry. Omit it if `name` is already in there.
  void SetCustomOp(const std::string& name, const std::vector<uint8_t>& options,
                   const std::function<void(Registry&)>& register_op = nullptr);

  void SetComparison(const ComparisonOptions& options) { options_ = options; }

  // `input_shapes` has one shape per input, in order. An empty shape keeps that of the TensorData.
  void BuildInterpreter(const std::vector<std::vector<int>>& input_shapes);
  // Every kernel runs regardless of `allow_fp32_relax_to_fp16` and `apply_delegate`.
  void BuildInterpreter(const std::vector<std::vector<int>>& input_shapes, int num_threads,
                        bool allow_fp32_relax_to_fp16, bool apply_delegate,
                        bool allocate_and_delegate = true);
  TfLiteStatus AllocateTensors();

  // Runs every kernel that supports the node, and fails the test if they disagree.
  TfLiteStatus Invoke() {
    ExpectOk(InvokeAndCompare());
    return status_.ok() ? kTfLiteOk : kTfLiteError;
  }
  // The status of the last call to Invoke() or AllocateTensors().
  const absl::Status& status() const { return status_; }

  template <typename T>
  void PopulateTensor(int index, const std::vector<T>& values) {
    Populate(index, GetTensorType<T>(), values);
  }
  template <typename T>
  void PopulateTensor(int index, std::initializer_list<T> values) {
    PopulateTensor(index, std::vector<T>(values));
  }
  // Writes [begin, end) to tensor `index`, starting at element `offset`.
  template <typename T>
  void PopulateTensor(int index, int offset, const T* begin, const T* end) {
    Populate(index, GetTensorType<T>(), std::vector<T>(begin, end), offset);
  }
  // If the size of `values` does not match the tensor's shape, the tensor is reshaped to a vector.
  void PopulateStringTensor(int index, const std::vector<std::string>& values);

  // These quantize `float_values` with the tensor's scales and zero points.
  template <typename T>
  void QuantizeAndPopulate(int index, const std::vector<float>& float_values) {
    PopulateFromFloats(index, GetTensorType<T>(), float_values);
  }
  void PerChannelQuantizeBias(int index, const std::vector<float>& float_values);
  // These first set the tensor's scales, per channel or per tensor, to cover `float_values`.
  void PerChannelSymmetricQuantizeAndPopulate(int index, const std::vector<float>& float_values);
  void SignedSymmetricQuantizeAndPopulate(int index, const std::vector<float>& float_values);

  template <typename T>
  std::vector<T> ExtractVector(int index) const {
    using Element = std::conditional_t<std::is_same_v<T, std::string>, std::string_view, T>;
    const Tensor& tensor = GetTypedTensor(index, GetTensorType<T>());
    return std::vector<T>(tensor.data<Element>(), tensor.data<Element>() + tensor.size());
  }
  template <typename T>
  std::vector<float> GetDequantizedOutput(int index) const {
    return Dequantize(ExtractVector<T>(index), GetScale(index), GetZeroPoint(index));
  }

  std::vector<int> GetTensorShape(int index) const;
  int GetTensorSize(int index) const;
  std::vector<int> GetShape(int index) const { return GetTensorShape(index); }
  float GetScale(int index) const;
  int32_t GetZeroPoint(int index) const;

 protected:
  flatbuffers::FlatBufferBuilder builder_;

 private:
  int AddOperand(const TestTensor& tensor, std::vector<int>& operands);
  int AddConstant(const TensorData& tensor, const Values& values);
  void SetOptionsTable(flatbuffers::Offset<void> table);
  void Build();
  void ReplaceTensor(int index, const TestTensor& tensor);
  void FitScalesAndPopulate(int index, const std::vector<float>& float_values, bool per_channel);
  Tensor& GetTensor(int index) const;
  Tensor& GetTypedTensor(int index, TensorType type) const;
  void Populate(int index, TensorType type, const Values& values, int offset = 0);
  void PopulateFromFloats(int index, TensorType type, const std::vector<float>& float_values);
  absl::Status InvokeAndCompare();

  std::vector<TestTensor> tensors_;
  SubgraphBuilder::NodeData node_;
  ComparisonOptions options_;
  std::unique_ptr<KernelComparison> comparison_;
  absl::Status status_;
};

}  // namespace twite::test

#endif  // TWITE_SINGLE_OP_MODEL_H_
