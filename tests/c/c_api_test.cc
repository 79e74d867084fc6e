#include "twite/c/c_api.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "twite/c/c_api_experimental.h"
#include "twite/c/xnnpack_delegate.h"
#include "twite/model_builder.h"

namespace twite::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Programs that were compiled against TensorFlow Lite read these offsets.
static_assert(sizeof(void*) != 8 ||
              (offsetof(TfLiteTensor, data) == 8 && offsetof(TfLiteTensor, dims) == 16 &&
               offsetof(TfLiteTensor, params) == 24 && offsetof(TfLiteTensor, bytes) == 40 &&
               offsetof(TfLiteTensor, name) == 56 && offsetof(TfLiteTensor, is_variable) == 77 &&
               offsetof(TfLiteTensor, quantization) == 80 && sizeof(TfLiteTensor) == 112));

void AppendToLog(void* log, const char* format, va_list arguments) {
  std::array<char, 512> line = {};
  std::vsnprintf(line.data(), line.size(), format, arguments);
  static_cast<std::string*>(log)->append(line.data());
}

template <typename T>
std::vector<T> Read(const TfLiteTensor* tensor) {
  std::vector<T> values(TfLiteTensorByteSize(tensor) / sizeof(T));
  EXPECT_EQ(TfLiteTensorCopyToBuffer(tensor, values.data(), values.size() * sizeof(T)), kTfLiteOk);
  return values;
}

template <typename T>
TfLiteStatus Write(TfLiteTensor* tensor, const std::vector<T>& values) {
  return TfLiteTensorCopyFromBuffer(tensor, values.data(), values.size() * sizeof(T));
}

std::vector<int> ToVector(const TfLiteIntArray* array) {
  return {array->data, array->data + array->size};
}

// Returns the data of a string tensor: `header`, the count and offsets, and then `characters`.
std::vector<char> SerializeStrings(const std::vector<int32_t>& header,
                                   const std::string& characters) {
  const auto* start = reinterpret_cast<const char*>(header.data());
  std::vector<char> bytes(start, start + (header.size() * sizeof(int32_t)));
  bytes.insert(bytes.end(), characters.begin(), characters.end());
  return bytes;
}

ModelBuilder MakeSingleOpModel(const OpCode& op, const TestTensor& input,
                               const TestTensor& output) {
  ModelBuilder model;
  model.SetOutputs({model.Op(op, {model.Add(input.Named("x"))}, output.Named("y"))});
  return model;
}

ModelBuilder MakeNegationModel() {
  return MakeSingleOpModel(BuiltinOperator_NEG, F32({2}).WithSignature({-1}), F32());
}

ModelBuilder MakeStringReversalModel() {
  ModelBuilder model;
  const int words = model.Add(Str({2}).Named("words"));
  model.SetOutputs(
      {model.Op(BuiltinOperator_GATHER, {words, model.Add(I32({2}, {1, 0}).Const())}, Str())});
  return model;
}

class CApiTest : public testing::Test {
 protected:
  CApiTest() { TfLiteInterpreterOptionsSetErrorReporter(options_, AppendToLog, &log_); }
  ~CApiTest() override {
    TfLiteInterpreterDelete(interpreter_);
    TfLiteInterpreterOptionsDelete(options_);
  }

  void Create(const ModelBuilder& builder) {
    file_ = builder.Serialize().value();
    TfLiteModel* model = TfLiteModelCreate(file_.data(), file_.size());
    interpreter_ = TfLiteInterpreterCreate(model, options_);
    TfLiteModelDelete(model);
  }
  void CreateAndAllocate(const ModelBuilder& builder) {
    Create(builder);
    ASSERT_EQ(Allocate(), kTfLiteOk) << log_;
  }
  TfLiteStatus Allocate() { return TfLiteInterpreterAllocateTensors(interpreter_); }
  TfLiteStatus Invoke() { return TfLiteInterpreterInvoke(interpreter_); }
  TfLiteTensor* GetInput(int i = 0) { return TfLiteInterpreterGetInputTensor(interpreter_, i); }
  const TfLiteTensor* GetOutput() { return TfLiteInterpreterGetOutputTensor(interpreter_, 0); }
  std::string TakeLog() { return std::exchange(log_, ""); }

  std::string log_;
  std::vector<uint8_t> file_;
  TfLiteInterpreterOptions* options_ = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreter* interpreter_ = nullptr;
};

TEST_F(CApiTest, AnIntermediateTensorNeedsTheOptionAndAConstantDoesNot) {
  ModelBuilder model;
  const int offsets = model.Add(F32({2}, {1, 2}).Const());
  const int sum = model.Op(BuiltinOperator_ADD, {model.Add(F32({2})), offsets}, F32());
  model.SetOutputs({model.Op(BuiltinOperator_NEG, {sum}, F32())});
  Create(model);
  const TfLiteTensor* constant = TfLiteInterpreterGetTensor(interpreter_, offsets);
  EXPECT_THAT(Read<float>(constant), ElementsAre(1, 2));
  ASSERT_EQ(Allocate(), kTfLiteOk);
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_THAT(Read<float>(constant), ElementsAre(1, 2));

  const TfLiteTensor* intermediate = TfLiteInterpreterGetTensor(interpreter_, sum);
  EXPECT_THAT(ToVector(intermediate->dims), ElementsAre(2));
  EXPECT_EQ(TfLiteTensorData(intermediate), nullptr);
  EXPECT_THAT(TakeLog(), HasSubstr("TwiteInterpreterOptionsSetPreserveAllTensors"));
  std::array<float, 2> values = {};
  EXPECT_EQ(TfLiteTensorCopyToBuffer(intermediate, values.data(), sizeof(values)), kTfLiteError);
  EXPECT_THAT(TakeLog(), HasSubstr("TwiteInterpreterOptionsSetPreserveAllTensors"));

  TfLiteInterpreterDelete(interpreter_);
  TwiteInterpreterOptionsSetPreserveAllTensors(options_, true);
  CreateAndAllocate(model);
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_THAT(Read<float>(TfLiteInterpreterGetTensor(interpreter_, sum)), ElementsAre(1, 2));
}

TEST_F(CApiTest, ASecondThreadGetsAnError) {
  // The reporter of a failing call runs while that call has exclusive access.
  struct Probe {
    TfLiteInterpreter* interpreter = nullptr;
    int report_count = 0;
    TfLiteStatus status = kTfLiteOk;
  } probe;
  const auto call_from_second_thread = [](void* data, const char* /*format*/, va_list /*values*/) {
    auto& state = *static_cast<Probe*>(data);
    if (state.report_count++ > 0) return;
    std::thread([&] { state.status = TfLiteInterpreterInvoke(state.interpreter); }).join();
  };
  TfLiteInterpreterOptionsSetErrorReporter(options_, call_from_second_thread, &probe);
  CreateAndAllocate(MakeNegationModel());
  probe.interpreter = interpreter_;
  EXPECT_EQ(TfLiteInterpreterResizeInputTensor(interpreter_, 0, nullptr, -1), kTfLiteError);
  EXPECT_EQ(probe.status, kTfLiteError);
  EXPECT_EQ(Invoke(), kTfLiteOk);
}

TEST_F(CApiTest, TensorPointersStayValidAfterAResize) {
  Create(MakeNegationModel());
  TfLiteTensor* input = GetInput();
  const TfLiteTensor* output = GetOutput();
  EXPECT_STREQ(TfLiteTensorName(input), "x");
  EXPECT_EQ(TfLiteTensorData(input), nullptr);

  const int size = 3;
  ASSERT_EQ(TfLiteInterpreterResizeInputTensor(interpreter_, 0, &size, 1), kTfLiteOk);
  ASSERT_EQ(Allocate(), kTfLiteOk);
  EXPECT_THAT(ToVector(output->dims), ElementsAre(3));
  EXPECT_THAT(ToVector(input->dims_signature), ElementsAre(-1));
  input->data.f[2] = 5;
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_EQ(output->data.f[2], -5);
  EXPECT_EQ(
      TfLiteInterpreterGetTensor(interpreter_, *TfLiteInterpreterOutputTensorIndices(interpreter_)),
      output);
}

TEST_F(CApiTest, UpdatesAnOutputWithADynamicShape) {
  CreateAndAllocate(MakeSingleOpModel(BuiltinOperator_WHERE, I32({3}), I64()));
  const TfLiteTensor* output = GetOutput();
  ASSERT_EQ(Write<int32_t>(GetInput(), {1, 0, 1}), kTfLiteOk);
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_THAT(ToVector(output->dims), ElementsAre(2, 1));
  EXPECT_THAT(Read<int64_t>(output), ElementsAre(0, 2));
}

TEST_F(CApiTest, EnforcesTheMemoryLimit) {
  Create(MakeNegationModel());
  const size_t limit = TwiteSetMemoryLimit(0);
  EXPECT_EQ(Allocate(), kTfLiteError);
  EXPECT_THAT(TakeLog(), HasSubstr("the memory limit is 0"));
  TwiteSetMemoryLimit(limit);
  EXPECT_EQ(Allocate(), kTfLiteOk);
}

TEST_F(CApiTest, DescribesQuantization) {
  CreateAndAllocate(
      MakeSingleOpModel(BuiltinOperator_DEQUANTIZE, U8({1}).Quantized(0.5, 7), F32()));
  EXPECT_STREQ(TfLiteTypeGetName(TfLiteTensorType(GetInput())), "UINT8");
  EXPECT_EQ(TfLiteTensorQuantizationParams(GetInput()).scale, 0.5);
  const auto* affine =
      static_cast<const TfLiteAffineQuantization*>(GetInput()->quantization.params);
  EXPECT_THAT(ToVector(affine->zero_point), ElementsAre(7));
  EXPECT_EQ(TfLiteTensorQuantizationParams(GetOutput()).scale, 0);
}

TEST_F(CApiTest, PacksSubByteTypes) {
  ModelBuilder model;
  const int x = model.Add(TestTensor(DataType::kInt4, {3}).Quantized(1));
  model.SetOutputs({model.Op(BuiltinOperator_DEQUANTIZE, {x}, F32()),
                    model.Add(TestTensor(DataType::kInt4, {3}, {-2, 1, 3}).Const())});
  CreateAndAllocate(model);
  ASSERT_EQ(Write<uint8_t>(GetInput(), {0xF1, 0x07}), kTfLiteOk);
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_THAT(Read<float>(GetOutput()), ElementsAre(1, -1, 7));
  EXPECT_THAT(Read<uint8_t>(TfLiteInterpreterGetOutputTensor(interpreter_, 1)),
              ElementsAre(0x1E, 0x03));
}

TEST_F(CApiTest, WritesAndReadsStrings) {
  CreateAndAllocate(MakeStringReversalModel());
  ASSERT_EQ(Write(GetInput(), SerializeStrings({2, 16, 17, 20}, "abcd")), kTfLiteOk);
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_EQ(Read<char>(GetOutput()), SerializeStrings({2, 16, 19, 20}, "bcda"));

  ASSERT_EQ(Write(GetInput(), SerializeStrings({2, 16, 17, 99}, "abcd")), kTfLiteOk);
  EXPECT_EQ(Invoke(), kTfLiteError);
  EXPECT_THAT(TakeLog(), HasSubstr("input 'words': string 1 spans bytes 17 to 99"));
}

TEST_F(CApiTest, AcceptsStringsThatReplaceTheTensorFields) {
  CreateAndAllocate(MakeStringReversalModel());
  std::vector<char> bytes = SerializeStrings({3, 20, 21, 23, 24}, "abcd");
  TfLiteTensor* input = GetInput();
  ASSERT_EQ(input->allocation_type, kTfLiteDynamic);
  std::free(input->data.raw);
  std::free(input->dims);
  input->dims = TfLiteIntArrayCreate(1);
  input->dims->data[0] = 3;
  input->data.raw = bytes.data();
  input->bytes = bytes.size();
  input->allocation_type = kTfLiteMmapRo;
  ASSERT_EQ(Invoke(), kTfLiteOk) << log_;
  EXPECT_EQ(Read<char>(GetOutput()), SerializeStrings({2, 16, 18, 19}, "bca"));
}

TEST_F(CApiTest, RunsASignatureByNames) {
  ModelBuilder model = MakeNegationModel();
  SubgraphBuilder& other = model.AddSubgraph();
  const int b = other.Add(F32({1}));
  const int a = other.Add(F32({1}));
  other.SetOutputs({other.Op(BuiltinOperator_SUB, {a, b}, F32())});
  model.AddSignature({"minus", {{"b", b}, {"a", a}}, {{"c", other.outputs()[0]}}, other.index()});
  Create(model);
  EXPECT_STREQ(TfLiteInterpreterGetSignatureKey(interpreter_, 0), "minus");
  EXPECT_EQ(TfLiteInterpreterGetSignatureRunner(interpreter_, "plus"), nullptr);
  EXPECT_THAT(TakeLog(), HasSubstr("no signature 'plus'; the model has 'minus'"));

  TfLiteSignatureRunner* runner = TfLiteInterpreterGetSignatureRunner(interpreter_, "minus");
  EXPECT_EQ(TfLiteSignatureRunnerGetInputCount(runner), 2);
  EXPECT_STREQ(TfLiteSignatureRunnerGetInputName(runner, 0), "a");
  EXPECT_STREQ(TfLiteSignatureRunnerGetOutputName(runner, 0), "c");
  EXPECT_EQ(TfLiteSignatureRunnerGetInputTensor(runner, "c"), nullptr);
  const int size = 2;
  EXPECT_EQ(TfLiteSignatureRunnerResizeInputTensor(runner, "a", &size, 1), kTfLiteOk);
  EXPECT_EQ(TfLiteSignatureRunnerAllocateTensors(runner), kTfLiteOk);
  EXPECT_EQ(Write<float>(TfLiteSignatureRunnerGetInputTensor(runner, "a"), {5, 7}), kTfLiteOk);
  EXPECT_EQ(Write<float>(TfLiteSignatureRunnerGetInputTensor(runner, "b"), {1}), kTfLiteOk);
  EXPECT_EQ(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
  EXPECT_THAT(Read<float>(TfLiteSignatureRunnerGetOutputTensor(runner, "c")), ElementsAre(4, 6));
  TfLiteSignatureRunnerDelete(runner);
}

TEST_F(CApiTest, ResetsVariables) {
  ModelBuilder model;
  model.SetOutputs({model.Op(BuiltinOperator_NEG, {model.Add(F32({1}).Variable())}, F32())});
  CreateAndAllocate(model);
  ASSERT_EQ(TfLiteInterpreterGetVariableTensorCount(interpreter_), 1);
  TfLiteTensor* state = TfLiteInterpreterGetVariableTensor(interpreter_, 0);
  state->data.f[0] = 3;
  ASSERT_EQ(Invoke(), kTfLiteOk);
  EXPECT_THAT(Read<float>(GetOutput()), ElementsAre(-3));
  ASSERT_EQ(TfLiteInterpreterResetVariableTensors(interpreter_), kTfLiteOk);
  EXPECT_THAT(Read<float>(state), ElementsAre(0));
}

TEST_F(CApiTest, CancelsAnInfiniteLoopAndRunsAgain) {
  ModelBuilder model;
  SubgraphBuilder& identity = model.AddSubgraph();
  identity.SetOutputs({identity.Add(Bool())});
  model.SetOutputs({model.Op(BuiltinOperator_WHILE, {model.Add(Bool())}, Bool(),
                             "WhileOptions {cond_subgraph_index: 1, body_subgraph_index: 1}")});
  TfLiteInterpreterOptionsEnableCancellation(options_, true);
  CreateAndAllocate(model);
  GetInput()->data.b[0] = true;
  std::atomic<bool> returned = false;
  std::thread canceller([&] {
    while (!returned) TfLiteInterpreterCancel(interpreter_);
  });
  EXPECT_EQ(Invoke(), kTfLiteCancelled);
  returned = true;
  canceller.join();
  EXPECT_EQ(TwiteInterpreterSetTimeLimit(interpreter_, -1), kTfLiteError);
  EXPECT_EQ(TwiteInterpreterSetTimeLimit(interpreter_, 0.01), kTfLiteOk);
  EXPECT_EQ(Invoke(), kTfLiteCancelled);
  EXPECT_THAT(TakeLog(), HasSubstr("time limit of 0.01 s"));
  EXPECT_EQ(TwiteInterpreterSetTimeLimit(interpreter_, INFINITY), kTfLiteOk);
  GetInput()->data.b[0] = false;
  EXPECT_EQ(Invoke(), kTfLiteOk);
}

TEST_F(CApiTest, ReportsEachInvalidCall) {
  Create(MakeNegationModel());
  const auto expect_error = [&](bool failed, const char* message) {
    EXPECT_TRUE(failed) << message;
    EXPECT_THAT(TakeLog(), HasSubstr(message));
  };
  const int negative = -2;
  expect_error(Invoke() == kTfLiteError, "allocate tensors before a run");
  expect_error(Write<float>(GetInput(), {1, 2}) == kTfLiteError, "'x' has no memory");
  ASSERT_EQ(Allocate(), kTfLiteOk);
  expect_error(Write<float>(GetInput(), {1}) == kTfLiteError,
               "is float32[2] and has 8 bytes, not 4");
  expect_error(TfLiteTensorCopyToBuffer(GetOutput(), nullptr, 8) == kTfLiteError, "is null");
  expect_error(TfLiteTensorRealloc(4, GetInput()) == kTfLiteError, "only a string tensor");
  expect_error(GetInput(1) == nullptr, "no input 1; the model has 1");
  expect_error(TfLiteInterpreterGetTensor(interpreter_, -1) == nullptr, "no tensor -1");
  expect_error(TfLiteInterpreterResizeInputTensor(interpreter_, 0, &negative, 1) == kTfLiteError,
               "-2");
  expect_error(TfLiteInterpreterResizeInputTensor(interpreter_, 0, nullptr, 1) == kTfLiteError,
               "rank 1");
  expect_error(TfLiteInterpreterCancel(interpreter_) == kTfLiteError, "EnableCancellation");
  expect_error(TfLiteModelCreateWithErrorReporter("%s%s%s%s", 8, AppendToLog, &log_) == nullptr,
               "tflite");
  expect_error(TfLiteModelCreateFromFileWithErrorReporter("100%s", AppendToLog, &log_) == nullptr,
               "100%s: ");
  EXPECT_EQ(TfLiteTensorDim(GetInput(), 1), -1);
  EXPECT_EQ(TfLiteInterpreterInvoke(TfLiteInterpreterCreate(nullptr, nullptr)), kTfLiteError);
  EXPECT_EQ(Invoke(), kTfLiteOk);
}

TEST_F(CApiTest, ReportsAnUnknownOperator) {
  Create(MakeSingleOpModel("Mystery", F32({1}), F32()));
  EXPECT_EQ(Allocate(), kTfLiteUnresolvedOps);
  EXPECT_THAT(log_, HasSubstr("Mystery"));
}

TEST_F(CApiTest, ReadsOnlyTheThreadsOfXnnpackOptions) {
  // The allocation ends after num_threads, and the error shows that its value was read.
  const std::vector<int32_t> threads = {5000};
  TfLiteDelegate* delegate = TfLiteXNNPackDelegateCreate(
      reinterpret_cast<const TfLiteXNNPackDelegateOptions*>(threads.data()));
  TfLiteInterpreterOptionsAddDelegate(options_, delegate);
  Create(MakeNegationModel());
  EXPECT_THAT(log_, HasSubstr("num_threads is 5000"));
  TfLiteXNNPackDelegateDelete(delegate);
}

TEST_F(CApiTest, RejectsAForeignDelegate) {
  std::array<void*, 7> delegate = {};
  TfLiteInterpreterOptionsAddDelegate(options_, reinterpret_cast<TfLiteDelegate*>(&delegate));
  Create(MakeNegationModel());
  EXPECT_EQ(interpreter_, nullptr);
  EXPECT_THAT(log_, HasSubstr("supports no delegate"));
}

TEST_F(CApiTest, LoadsAtAFileOffset) {
  const std::vector<uint8_t> bytes = MakeNegationModel().Serialize().value();
  for (const int offset : {0, 4100, 20001}) {
    std::FILE* file = std::tmpfile();
    std::fseek(file, offset, SEEK_SET);
    std::fwrite(bytes.data(), 1, bytes.size(), file);
    std::fflush(file);
    const auto load = [&](int64_t length) {
      return TwiteModelCreateFromDescriptor(fileno(file), offset, length, AppendToLog, &log_);
    };
    EXPECT_EQ(load(std::ssize(bytes) + 1), nullptr);
    EXPECT_THAT(TakeLog(), HasSubstr("does not lie within the file"));
    TfLiteModel* model = load(std::ssize(bytes));
    std::fclose(file);

    TfLiteInterpreterDelete(std::exchange(interpreter_, TfLiteInterpreterCreate(model, nullptr)));
    TfLiteModelDelete(model);
    ASSERT_EQ(Allocate(), kTfLiteOk);
    ASSERT_EQ(Write<float>(GetInput(), {1, -2}), kTfLiteOk);
    ASSERT_EQ(Invoke(), kTfLiteOk);
    EXPECT_THAT(Read<float>(GetOutput()), ElementsAre(-1, 2));
  }
}

}  // namespace
}  // namespace twite::test
