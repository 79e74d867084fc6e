// TensorBuffer, printing, and the samples of a batch.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tests/interpreter/helpers.h"
#include "twite/tensor_buffer.h"
#include "twite/tensor_text.h"

namespace twite::test {
namespace {

using ::testing::ElementsAre;

Tensor MakeTensor(const TestTensor& tensor) { return OrDie(tensor.ToTensor()); }

TEST(TensorBufferTest, IsZeroInitializedAndStoresValues) {
  TensorBuffer buffer = OrDie(TensorBuffer::Create({1, 2, 3}));
  ExpectOk(buffer.Set(1.3, {0, 0, 0}));
  ExpectOk(buffer.Set(2.9, {0, 1, 0}));
  EXPECT_EQ(*buffer.Get<float>({0, 1, 0}), 2.9F);
  EXPECT_EQ(*buffer.Get<float>({0, 1, 2}), 0);
  EXPECT_THAT(*buffer.Values<float>(), ElementsAre(1.3F, 0, 0, 2.9F, 0, 0));
  ExpectError(buffer.Values<int32_t>(), "is float32[1,2,3], not int32");

  const Tensor copy = OrDie(buffer.ToTensor());
  OrDie(buffer.MutableValues<float>())[5] = 4;
  EXPECT_EQ(PrintElements(copy), "1.3,0,0,2.9,0,0");
  EXPECT_EQ(PrintElements(buffer.tensor()), "1.3,0,0,2.9,0,4");
}

TEST(TensorBufferTest, CastsToItsType) {
  const std::pair<TypeSet, std::string_view> cases[] = {{kIntegerTypes | kSubByteTypes, "0,1"},
                                                        {kFloatTypes, "0,1.3"},
                                                        {kComplexTypes, "0+0j,1.3+0j"},
                                                        {DataType::kBool, "false,true"}};
  for (const auto& [types, expected] : cases) {
    for (const DataType type : TypesIn(types)) {
      TensorBuffer buffer = OrDie(TensorBuffer::Create({2}, type));
      ExpectOk(buffer.Set(1.3, {1}));
      EXPECT_EQ(PrintElements(buffer.tensor()), expected) << Name(type);
      ExpectError(buffer.Set("text", {0}), "a string cannot be cast");
    }
  }
}

TEST(TensorBufferTest, OwnsItsStrings) {
  TensorBuffer first =
      OrDie(TensorBuffer::FromTensor(MakeTensor(Str({2, 2}, {"", "", "", "kept"}))));
  ExpectOk(first.Set(std::string("short"), {0, 0}));
  ExpectOk(first.Set(std::string(40, 'x'), {1, 0}));
  ExpectOk(first.Set(first.Get<std::string_view>({1, 0})->substr(38), {1, 0}));
  const TensorBuffer moved = std::move(first);
  EXPECT_THAT(*moved.Values<std::string_view>(), ElementsAre("short", "", "xx", "kept"));
}

TEST(TensorBufferTest, ErrorsShowTheIndexOrTheShape) {
  TensorBuffer buffer = OrDie(TensorBuffer::Create({2, 2, 2}));
  ExpectError(buffer.Get({0, 0, 2}), "index [0,0,2] is out of range for shape [2,2,2]");
  ExpectError(buffer.Set(1, {0, -1, 0}), "index [0,-1,0] is out of range");
  ExpectError(buffer.Get({0, 0}),
              "index [0,0] should have an entry for each axis of shape [2,2,2]");
  ExpectError(TensorBuffer::Create({2, -2}), "shape [2,-2] has a negative dimension");
  ExpectError(TensorBuffer::Create({1}, DataType::kResource), "not resource");
  ExpectError(TensorBuffer::FromTensor(Tensor()), "has no value yet");
}

TEST(TensorBufferTest, FeedsAnInputAndReadsAnOutput) {
  ModelBuilder model;
  model.SetOutputs({model.Op(BuiltinOperator_NEG, {model.Add(I32({1}).Named("x"))}, I32())});
  Interpreter interpreter = CreateInterpreter(model);
  TensorBuffer input = OrDie(TensorBuffer::Create({2, 2}, DataType::kInt32));
  ExpectOk(input.Set(7, {1, 0}));
  ExpectOk(input.Feed(interpreter, 0));
  ExpectOk(interpreter.Invoke());
  EXPECT_EQ(*TensorBuffer::FromTensor(*interpreter.outputs()[0])->Get<int32_t>({1, 0}), -7);
  ExpectError(input.Feed(interpreter, 1), "there is no input 1");
  ExpectError(TensorBuffer::Create({3})->Feed(interpreter, 0),
              "input 'x' is int32[2,2], but the buffer is float32[3]");
}

TEST(PrintTest, PrintsTheShortestRepresentationOfEveryType) {
  const std::pair<TestTensor, std::string_view> cases[] = {
      {F32({2}, {0.2, 0.5}), "0.2,0.5"},
      {F64({2}, {0.1, 1.0 / 3}), "0.1,0.3333333333333333"},
      {F16({2}, {0.1, -kInf}), "0.1,-inf"},
      {F32({2}, {kNaN, 1e-20}), "nan,1e-20"},
      {I64({2}, {1, INT64_MIN}), "1,-9223372036854775808"},
      {I8({2}, {65, -1}), "65,-1"},
      {C64({1}, {{0.1, -2}}), "0.1-2j"},
      {Str({2}, {"a,b", "\"\n"}), R"("a,b","\"\n")"},
      {F32({0}), ""}};
  for (const auto& [tensor, expected] : cases)
    EXPECT_EQ(PrintElements(MakeTensor(tensor)), expected);
}

TEST(PrintTest, PrintsAndAppendsARange) {
  const Tensor tensor = MakeTensor(I64({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(PrintElements(tensor, {1, 3}), "2,3");
  EXPECT_EQ(PrintElements(tensor, {4, 4}), "");
  for (const ElementRange range : {ElementRange{-1, 2}, {0, 5}, {3, 2}}) {
    EXPECT_EQ(PrintElements(tensor, range), "access violation");
  }
  EXPECT_EQ(PrintElements(Tensor()), "access violation");

  std::string text = "row: ";
  AppendElements(tensor, {0, 2}, text);
  EXPECT_EQ(text, "row: 1,2");
  AppendElements(tensor, {-1, 2}, text += "; ");
  EXPECT_EQ(text, "row: 1,2; access violation");
}

TEST(SamplesTest, ReturnsBoundsWithAndWithoutOffsets) {
  const Tensor tensor = MakeTensor(F32({5, 3}));
  const Samples rows = OrDie(Samples::Of(tensor));
  EXPECT_EQ(rows.size(), 5);
  EXPECT_EQ(*rows.Bounds(4), (ElementRange{12, 15}));
  const Samples ragged = OrDie(Samples::Of(tensor, {0, 2, 2, 5}));
  EXPECT_EQ(*ragged.Bounds(0), (ElementRange{0, 6}));
  EXPECT_EQ(*ragged.Bounds(1), (ElementRange{6, 6}));
  EXPECT_EQ(*ragged.Bounds(2), (ElementRange{6, 15}));
  ExpectError(ragged.Bounds(3), "there is no sample 3; the batch has 3");
  ExpectError(Samples::Of(tensor, {0, 3, 2, 5}), "row offsets 0,3,2,5 should be non-decreasing");
  ExpectError(Samples::Of(tensor, {0, 4}), "to the 5 rows of float32[5,3]");
  ExpectError(Samples::Of(MakeTensor(F32())), "is a scalar");
}

TEST(SamplesTest, ChecksAnOutputAgainstTheBatchSize) {
  const Tensor output = MakeTensor(F32({3, 1}));
  ExpectOk(CheckBatchSize(output, 3));
  ExpectOk(CheckBatchSize(output, 2, {0, 1, 3}));
  ExpectError(CheckBatchSize(output, 2), "has 3 samples, but the batch has 2");
  ExpectError(CheckBatchSize(output, 3, {0, 1, 3}), "has 2 samples, but the batch has 3");
}

}  // namespace
}  // namespace twite::test
