// Loading the variations of the format that converters write, and rejecting invalid files.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

using Edits = std::vector<std::pair<std::string_view, std::string_view>>;
using File = std::vector<uint8_t>;

// The model computes y = x + w, where w is [1,2].
constexpr std::string_view kSum = R"({
  version: 3,
  operator_codes: [{builtin_code: ADD}],
  subgraphs: [{
    tensors: [{name: "x", type: INT32, shape: [2]},
              {name: "w", type: INT32, shape: [2], buffer: 1},
              {name: "y", type: INT32, shape: [2]}],
    operators: [{inputs: [0, 1], outputs: [2]}],
    inputs: [0], outputs: [2]}],
  buffers: [{}, {data: [1, 0, 0, 0, 2, 0, 0, 0]}]
})";
constexpr std::string_view kX = R"("x", type: INT32, shape: [2])";
constexpr std::string_view kW = R"("w", type: INT32, shape: [2])";
constexpr std::string_view kY = R"("y", type: INT32, shape: [2])";
constexpr std::string_view kData = "data: [1, 0, 0, 0, 2, 0, 0, 0]";
constexpr std::pair<std::string_view, std::string_view> kOutputW = {"[0], outputs: [2]",
                                                                    "[0], outputs: [1]"};
constexpr std::pair<std::string_view, std::string_view> kNoNode = {"{inputs: [0, 1], outputs: [2]}",
                                                                   ""};

File BuildEditedFile(const Edits& edits = {}) {
  for (const auto& [from, to] : edits) EXPECT_TRUE(absl::StrContains(kSum, from)) << from;
  return OrDie(ModelFromJson(absl::StrReplaceAll(kSum, edits)));
}

// Returns the outputs for all-zero inputs as text, or else the error message.
std::string RunOrGetError(const absl::StatusOr<std::shared_ptr<const Model>>& model,
                          KernelSet kernels = KernelSet::kAll) {
  if (!model.ok()) return std::string(model.status().message());
  Interpreter interpreter = OrDie(Interpreter::Create(*model, BuiltinRegistry(kernels)));
  return RunAndFormatOutputs(interpreter);
}

std::string WriteTemporaryFile(const File& file) {
  const std::string path = testing::TempDir() + "twite_loading_test.tflite";
  std::ofstream(path, std::ios::binary) << std::string(file.begin(), file.end());
  return path;
}

TEST(LoadingTest, AcceptsConverterVariations) {
  const std::pair<Edits, std::string_view> cases[] = {
      {{}, "[2] 1,2"},
      {{{"builtin_code: ADD", "deprecated_builtin_code: 41"}}, "[2] -1,-2"},  // SUB
      {{{"ADD}", R"(ADD}, {builtin_code: CUSTOM, custom_code: "Unused"})"}}, "[2] 1,2"},
      {{{"inputs: [0, 1]", "inputs: [0, 1, -1]"}}, "[2] 1,2"},
      {{{kX, R"("x", type: INT32)"}}, "[2] 1,2"},
      {{{kX, R"("x", type: INT32, shape: [-1, 2])"}}, "[1,2] 1,2"},
      {{{kX, R"("x", type: INT32, shape: [0, 2])"}}, "[0,2] "},
      {{{kY, R"("y", type: INT32, shape: [7, 7])"}}, "[2] 1,2"},
      {{{kW, R"("w", type: INT32, shape: [1])"}}, "[2] 1,1"},  // Its buffer is longer.
      {{{"outputs: [2]}],\n  buffers", "outputs: [2]}, {}],\n  buffers"}}, "[2] 1,2"},
      // Two constants share a buffer.
      {{{kX, R"("x", type: INT32, shape: [2], buffer: 1)"}, {"inputs: [0], ", ""}}, "[2] 2,4"},
      // An old bias has the axis of its filter.
      {{kNoNode,
        kOutputW,
        {"buffer: 1", "buffer: 1, quantization: {scale: [1, 2], quantized_dimension: 3}"}},
       "[2] 1,2"},
      {{kNoNode, kOutputW, {kW, R"("w", type: INT4, shape: [3])"}, {kData, "data: [241, 8]"}},
       "[3] 1,-1,-8"},
      {{kNoNode, kOutputW, {kW, R"("w", type: BOOL, shape: [2])"}, {kData, "data: [0, 7]"}},
       "[2] false,true"},
      {{kNoNode,
        kOutputW,
        {kW, R"("w", type: STRING, shape: [1])"},
        {kData, "data: [1, 0, 0, 0, 12, 0, 0, 0, 14, 0, 0, 0, 104, 105]"}},
       R"([1] "hi")"},
      {{kNoNode, kOutputW, {kW, R"("w", type: INT32, shape: [4], sparsity: {
            traversal_order: [0], dim_metadata: [{format: SPARSE_CSR,
              array_segments_type: Uint8Vector, array_segments: {values: [0, 2]},
              array_indices_type: Uint8Vector, array_indices: {values: [1, 3]}}]})"}},
       "[4] 0,1,0,2"}};
  for (const auto& [edits, expected] : cases) {
    for (const KernelSet kernels : {KernelSet::kAll, KernelSet::kReference}) {
      EXPECT_EQ(RunOrGetError(LoadModel(BuildEditedFile(edits)), kernels), expected)
          << testing::PrintToString(edits);
    }
  }
}

TEST(LoadingTest, ErrorsNameTheInvalidField) {
  const std::pair<Edits, std::string_view> cases[] = {
      {{{"version: 3", "version: 2"}}, "schema version 2, not 3"},
      {{{"buffer: 1", "buffer: 9"}}, "tensor 1 ('w'): it uses buffer 9, but there are 2"},
      {{{kData, "data: [1, 2, 3]"}}, "int32[2] needs 8 bytes, but its buffer has 3"},
      {{{kData, "offset: 99999, size: 8"}}, "8 bytes at offset 99999 are past the end"},
      {{{"buffer: 1", "external_buffer: 1"}}, "its bytes are in a separate file"},
      {{{kX, R"("x", type: 99)"}}, "its type 99 is unknown"},
      {{{kX, R"("x", type: INT32, shape: [-3])"}}, "negative dimension"},
      {{{kX, R"("x", type: INT32, shape: [2000000000, 2000000000])"}}, "limit"},
      {{{"{inputs: [0, 1]", "{opcode_index: 4, inputs: [0, 1]"}},
       "operator code 4, but there are 1"},
      {{{"inputs: [0, 1]", "inputs: [0, 7]"}},
       "node 0 (ADD): an input is tensor 7, but there are 3"},
      {{{"inputs: [0], ", "inputs: [-1], "}}, "an input is tensor -1"},
      {{{"inputs: [0, 1]", "inputs: [0, -1]"}}, "input 1 is missing"},
      {{{"inputs: [0, 1]", "inputs: [0]"}}, "it has 1 inputs, but should have 2"},
      {{{"inputs: [0, 1]", "inputs: [0, 2]"}}, "reads tensor 2 ('y'), which has no data"},
      {{{"1], outputs: [2]", "1], outputs: [0]"}},
       "writes tensor 0 ('x'), which already has a value"},
      {{{kY, R"("y", type: BOOL)"}}, "node 0 (ADD of int32[2], int32[2]): "},
      {{{"buffer: 1", "buffer: 1, quantization: {scale: [-1]}"}}, "scale -1 is not a positive"},
      {{{"buffer: 1", "buffer: 1, quantization: {scale: [1, 1, 1]}"}}, "3 scales"},
      {{{kX, R"("x", type: INT8, quantization: {scale: [1], zero_point: [200]})"}},
       "zero point 200 is outside the range of int8"},
      {{kNoNode, kOutputW, {kW, R"("w", type: STRING, shape: [2])"}}, "do not hold the 2 strings"},
      {{{"version: 3", R"(version: 3, signature_defs: [{signature_key: "s", subgraph_index: 5}])"}},
       "signature 's': it runs subgraph 5, but there are 1"}};
  for (const auto& [edits, expected] : cases) {
    ExpectError(Invalid(RunOrGetError(LoadModel(BuildEditedFile(edits)))), expected);
  }
  ExpectError(LoadModel(OrDie(ModelFromJson("{version: 3}"))), "no subgraph");
}

TEST(LoadingTest, ListsAllUnsupportedOperatorsAtOnce) {
  ModelBuilder model;
  int tensor = model.Add(F32({1}));
  for (const char* name : {"FlexErf", "Mine", "edgetpu-custom-op", "Mine"}) {
    tensor = model.Op(name, {tensor}, F32());
  }
  model.SetOutputs({tensor});
  const absl::Status status = CreateInterpreter(model).AllocateTensors();
  EXPECT_TRUE(absl::IsUnimplemented(status));
  for (const char* substring :
       {"(Flex) operators FlexErf (", "Edge TPU", "custom operators Mine ("}) {
    ExpectError(status, substring);
  }
}

TEST(LoadingTest, AcceptsAnExternalBufferAtAnyAlignment) {
  const int32_t values[] = {5, 6};
  for (size_t offset = 1024; offset < 1028; ++offset) {
    File file = BuildEditedFile({{kData, absl::StrCat("offset: ", offset, ", size: 8")}});
    file.resize(offset + sizeof(values));
    std::memcpy(&file[offset], values, sizeof(values));
    EXPECT_EQ(RunOrGetError(Model::FromFile(WriteTemporaryFile(file))), "[2] 5,6") << offset;
  }
}

TEST(LoadingTest, AcceptsAFileLargerThanFourGigabytes) {
  constexpr int64_t kOffset = int64_t{5} << 30;
  const std::string path = WriteTemporaryFile(
      BuildEditedFile({{kData, absl::StrCat("offset: ", kOffset, ", size: 8")}}));
  const int32_t values[] = {5, 6};
  // The file is sparse, so the gap uses no disk space.
  std::fstream(path).seekp(kOffset).write(reinterpret_cast<const char*>(values), sizeof(values));
  EXPECT_EQ(RunOrGetError(Model::FromFile(path)), "[2] 5,6");
  std::remove(path.c_str());
}

TEST(LoadingTest, AcceptsUnalignedMemoryAndIgnoresAnAppendedZip) {
  File file = BuildEditedFile();
  file.insert(file.end(), {'P', 'K', 5, 6});
  for (size_t padding = 1; padding <= 4; ++padding) {
    file.insert(file.begin(), 0);
    EXPECT_EQ(RunOrGetError(Model::FromBuffer(absl::MakeSpan(file).subspan(padding))), "[2] 1,2");
  }
}

TEST(LoadingTest, IdentifiesOtherFileFormats) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"", "the file is empty"},
      {"abc", "its 3 bytes lack the identifier TFL3"},
      {"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"},
      {"PK\3\4 and so on", "zip archive"},
      {"<!DOCTYPE html>", "web page"}};
  for (const auto& [text, expected] : cases) {
    ExpectError(Load(WriteTemporaryFile({text.begin(), text.end()})), expected);
  }
  ExpectError(Load(testing::TempDir()), "it is a directory");
  ExpectError(Load("absent.tflite"), "absent.tflite: cannot open the file: No such file");
}

TEST(LoadingTest, TruncatedFileIsRejectedOrRunsCorrectly) {
  const File complete = BuildEditedFile();
  for (auto end = complete.begin(); end != complete.end(); ++end) {
    const auto model = LoadModel({complete.begin(), end});
    // Only the removal of trailing padding can go undetected.
    if (model.ok()) {
      EXPECT_EQ(RunOrGetError(model), "[2] 1,2");
    } else {
      ExpectError(model, end - complete.begin() < 8 ? "not a .tflite model" : "truncated");
    }
  }
}

}  // namespace
}  // namespace twite::test
