// A model's file is overwritten, truncated or replaced while the model is in use.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "interpreter/model/model_file.h"
#include "tests/interpreter/helpers.h"

namespace twite::test {
namespace {

namespace fs = std::filesystem;
using FileBytes = std::vector<uint8_t>;

constexpr char kChangedError[] = "the model's file was modified";
constexpr int kWidth = 256;

// Weights that end the file are copied instead of being read in place.
FileBytes SerializeWithPadding(const ModelBuilder& model) {
  FileBytes bytes = OrDie(model.Serialize());
  bytes.resize(bytes.size() + Memory::kPadding);
  return bytes;
}

// With one row, the weights are read in place. With many, they are packed.
FileBytes SerializeDense(int row_count, int output_count, uint64_t seed = 1) {
  ModelBuilder model(seed);
  const int input = model.Add(F32({row_count, kWidth}).Named("features"));
  const int weights = model.Add(F32({output_count, kWidth}).Const());
  model.SetOutputs({model.Op(BuiltinOperator_FULLY_CONNECTED, {input, weights, -1}, F32())});
  return SerializeWithPadding(model);
}

Interpreter CreateInterpreter(const std::shared_ptr<const Model>& model, int num_threads = 1) {
  return OrDie(Interpreter::Create(model, BuiltinRegistry(), {.num_threads = num_threads}));
}

// Returns the first output for an input of ones.
absl::StatusOr<std::vector<float>> InvokeWithOnes(Interpreter& interpreter) {
  TWITE_TRY(interpreter.AllocateTensors());
  Tensor& input = *interpreter.inputs()[0];
  std::fill_n(input.data<float>(), input.size(), 1.0F);
  TWITE_TRY(interpreter.Invoke());
  const Tensor& output = *interpreter.outputs()[0];
  return std::vector<float>(output.data<float>(), output.data<float>() + output.size());
}

class ModelFileChangeTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(directory_); }
  void TearDown() override { fs::remove_all(directory_); }

  const fs::path& path() const { return path_; }

  void WriteFile(const FileBytes& bytes, std::ios::openmode mode = std::ios::trunc) const {
    std::ofstream(path_, mode | std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  void OverwriteInPlace(const FileBytes& bytes) const { WriteFile(bytes, std::ios::in); }

  std::shared_ptr<const Model> WriteAndLoad(const FileBytes& bytes) const {
    WriteFile(bytes);
    return OrDie(Model::FromFile(path_));
  }

 private:
  fs::path directory_ = absl::StrCat(testing::TempDir(), "twite_model_files_", getpid());
  fs::path path_ = directory_ / "model.tflite";
};

TEST_F(ModelFileChangeTest, SmallFileIsIndependentOfChanges) {
  const auto model = WriteAndLoad(SerializeDense(1, 64));
  Interpreter first = CreateInterpreter(model);
  const auto expected = OrDie(InvokeWithOnes(first));
  WriteFile({});
  Interpreter second = CreateInterpreter(model);
  EXPECT_EQ(OrDie(InvokeWithOnes(first)), expected);
  EXPECT_EQ(OrDie(InvokeWithOnes(second)), expected);
}

TEST_F(ModelFileChangeTest, CallsThatReadMappedWeightsFail) {
  const FileBytes original = SerializeDense(1, 512);
  for (const FileBytes& replacement :
       {FileBytes(), SerializeDense(1, 512, /*seed=*/2), FileBytes(original.size(), 0xFF)}) {
    const auto model = WriteAndLoad(original);
    Interpreter interpreter = CreateInterpreter(model);
    OrDie(InvokeWithOnes(interpreter));
    WriteFile(replacement);
    ExpectError(interpreter.Invoke(), kChangedError);
    ExpectError(interpreter.GetTensor(1), kChangedError);
    ExpectError(CreateInterpreter(model).AllocateTensors(), kChangedError);
    EXPECT_EQ(model->subgraphs()[0].tensors[0].name, "features");
    EXPECT_EQ(model->subgraphs()[0].operators[0].inputs[1], 1);
  }
}

TEST_F(ModelFileChangeTest, PackedWeightsKeepRunningUntilAResize) {
  Interpreter interpreter = CreateInterpreter(WriteAndLoad(SerializeDense(32, 512)));
  const auto expected = OrDie(InvokeWithOnes(interpreter));
  WriteFile({});
  EXPECT_EQ(OrDie(InvokeWithOnes(interpreter)), expected);
  OrDie(interpreter.ResizeInput(0, {1, kWidth}));
  ExpectError(interpreter.AllocateTensors(), kChangedError);
}

TEST_F(ModelFileChangeTest, DetectsAChangeByDescriptorAndOffset) {
  constexpr int kOffset = 5004;
  FileBytes archive = SerializeDense(1, 512);
  Interpreter in_memory = CreateInterpreter(OrDie(LoadModel(archive)));
  archive.insert(archive.begin(), kOffset, 0xAB);
  WriteFile(archive);
  const int descriptor = open(path().c_str(), O_RDONLY);
  Interpreter interpreter = CreateInterpreter(
      OrDie(Model::FromDescriptor(descriptor, kOffset, std::ssize(archive) - kOffset)));
  close(descriptor);
  EXPECT_EQ(OrDie(InvokeWithOnes(interpreter)), OrDie(InvokeWithOnes(in_memory)));
  OverwriteInPlace(FileBytes(archive.size()));
  ExpectError(interpreter.Invoke(), kChangedError);
}

TEST_F(ModelFileChangeTest, DetectsAnOverwriteThatRestoresTheModificationTime) {
  Interpreter interpreter = CreateInterpreter(WriteAndLoad(SerializeDense(1, 512)));
  OrDie(InvokeWithOnes(interpreter));
  const auto modification_time = fs::last_write_time(path());
  OverwriteInPlace(SerializeDense(1, 512, /*seed=*/2));
  fs::last_write_time(path(), modification_time);
  ExpectError(interpreter.Invoke(), kChangedError);
}

TEST_F(ModelFileChangeTest, ChmodRenameAndReplacementHaveNoEffect) {
  const auto model = WriteAndLoad(SerializeDense(1, 512));
  Interpreter interpreter = CreateInterpreter(model);
  const auto expected = OrDie(InvokeWithOnes(interpreter));
  fs::permissions(path(), fs::perms::owner_read);
  EXPECT_EQ(OrDie(InvokeWithOnes(interpreter)), expected);
  const fs::path renamed = path().parent_path() / "renamed.tflite";
  fs::rename(path(), renamed);
  EXPECT_EQ(OrDie(InvokeWithOnes(interpreter)), expected);
  WriteFile(SerializeDense(1, 512, /*seed=*/2));
  fs::rename(path(), renamed);
  Interpreter second = CreateInterpreter(model);
  EXPECT_EQ(OrDie(InvokeWithOnes(second)), expected);
}

#ifdef __linux__
TEST_F(ModelFileChangeTest, FrequentlyRunModelIsDetachedFromItsFile) {
  const auto model = WriteAndLoad(SerializeDense(1, 160));
  Interpreter interpreter = CreateInterpreter(model);
  const auto expected = OrDie(InvokeWithOnes(interpreter));
  for (int i = 0; i < 256; ++i) OrDie(interpreter.Invoke());
  WriteFile({});
  // Each allocation releases the file's pages, and eight of them pass the release interval.
  for (int i = 0; i < 8; ++i) OrDie(CreateInterpreter(model).AllocateTensors());
  EXPECT_EQ(OrDie(InvokeWithOnes(interpreter)), expected);
}
#endif

TEST_F(ModelFileChangeTest, ChangeDuringARunFailsThatRun) {
  // The first node gives the test a callback. The others read weights and validated indices.
  std::vector<int32_t> indices(2048);
  std::iota(indices.begin(), indices.end(), 0);
  ModelBuilder model;
  int value = model.Op(BuiltinOperator_SOFTMAX, {model.Add(F32({1, kWidth}))}, F32());
  value = model.Op(BuiltinOperator_FULLY_CONNECTED,
                   {value, model.Add(F32({2048, kWidth}).Const()), -1}, F32());
  model.SetOutputs(
      {model.Op(BuiltinOperator_GATHER, {value, model.Add(I32({2048}, indices).Const())}, F32(),
                "GatherOptions {axis: 1}")});
  const FileBytes original = SerializeWithPadding(model);
  for (const FileBytes& replacement : {FileBytes(), FileBytes(original.size(), 0x7F)}) {
    for (const int num_threads : {1, 3}) {
      const auto loaded = WriteAndLoad(original);
      Interpreter interpreter = CreateInterpreter(loaded, num_threads);
      OrDie(InvokeWithOnes(interpreter));
      const Tensor& loaded_indices = *OrDie(interpreter.GetTensor(4));
      ExpectError(interpreter.Invoke([&](int step) {
        if (step == 0) WriteFile(replacement);
      }),
                  kChangedError);
      EXPECT_TRUE(std::equal(indices.begin(), indices.end(), loaded_indices.data<int32_t>()));
    }
  }
}

TEST_F(ModelFileChangeTest, ConstantOutputKeepsItsValue) {
  ModelBuilder model;
  model.Add(F32({1}));
  model.SetOutputs({model.Add(F32({kWidth, kWidth}).Filled(3).Const())});
  Interpreter interpreter = CreateInterpreter(WriteAndLoad(SerializeWithPadding(model)));
  OrDie(InvokeWithOnes(interpreter));
  WriteFile({});
  EXPECT_EQ(OrDie(InvokeWithOnes(interpreter)), std::vector<float>(kWidth * kWidth, 3));
}

TEST_F(ModelFileChangeTest, RowsOfANarrowTableAreChecked) {
  ModelBuilder model;
  const int table = model.Add(TestTensor(DataType::kInt4, {2048, kWidth}).Quantized(1).Const());
  model.SetOutputs(
      {model.Op(BuiltinOperator_EMBEDDING_LOOKUP, {model.Add(I32({2})), table}, F32())});
  Interpreter interpreter = CreateInterpreter(WriteAndLoad(SerializeWithPadding(model)));
  OrDie(interpreter.Invoke());
  WriteFile({});
  ExpectError(interpreter.Invoke(), kChangedError);
}

TEST_F(ModelFileChangeTest, LoadsAModelThatIsFollowedByOtherData) {
  FileBytes bytes = SerializeDense(1, 512);
  Interpreter in_memory = CreateInterpreter(OrDie(LoadModel(bytes)));
  bytes.resize(12 << 20, 0x55);
  const auto model = WriteAndLoad(bytes);
  Interpreter interpreter = CreateInterpreter(model);
  EXPECT_EQ(OrDie(InvokeWithOnes(interpreter)), OrDie(InvokeWithOnes(in_memory)));
  EXPECT_LT(model->file().flatbuffer().size(), bytes.size() / 2);
}

TEST_F(ModelFileChangeTest, ManyModelsHoldFewDescriptors) {
  WriteFile(SerializeDense(1, 160));
  std::vector<std::shared_ptr<const Model>> models(200);
  for (auto& model : models) model = OrDie(Model::FromFile(path()));
  EXPECT_EQ(std::count_if(models.begin(), models.end(),
                          [](const auto& model) {
                            return model->file().IsMapped(model->file().bytes().data());
                          }),
            128);
}

TEST_F(ModelFileChangeTest, CorruptFileIsRejectedOrStaysInBounds) {
  const FileBytes original = SerializeDense(1, 160);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int error_count = 0;
  for (int i = 0; i < 200; ++i) {
    // The flatbuffer's tables are at the start and the end of the file.
    FileBytes bytes = original;
    const size_t distance = random() % 256;
    bytes[i % 2 == 0 ? distance : bytes.size() - 1 - distance] = random();
    WriteFile(bytes);
    // An old timestamp avoids the delay in WaitForNextTimestamp.
    fs::last_write_time(path(), fs::file_time_type::clock::now() - std::chrono::hours(1));
    const auto model = Model::FromFile(path());
    error_count += model.ok() ? 0 : 1;
    if (!model.ok()) continue;
    const auto file = (*model)->file().bytes();
    for (const TensorInfo& tensor : (*model)->subgraphs()[0].tensors) {
      EXPECT_FALSE((*model)->file().IsMapped(tensor.name.data()));
      if ((*model)->file().IsMapped(tensor.stored.data())) {
        EXPECT_LE(tensor.stored.end(), file.end());
      }
    }
  }
  EXPECT_GT(error_count, 20);
  EXPECT_LT(error_count, 200);
}

TEST_F(ModelFileChangeTest, ConcurrentWriterNeverYieldsOtherOutputs) {
  const FileBytes original = SerializeDense(1, 2048);
  const FileBytes garbage(original.size(), 0x7F);
  Interpreter in_memory = CreateInterpreter(OrDie(LoadModel(original)), 3);
  const auto expected = OrDie(InvokeWithOnes(in_memory));
  for (int i = 0; i < 20; ++i) {
    WriteFile(original);
    fs::last_write_time(path(), fs::file_time_type::clock::now() - std::chrono::hours(1));
    std::atomic<bool> is_written = false;
    std::thread writer([&] {
      std::this_thread::sleep_for(std::chrono::microseconds(5 * i * i));
      i % 2 == 0 ? WriteFile(garbage) : OverwriteInPlace(garbage);
      is_written = true;
    });
    if (const auto model = Model::FromFile(path()); model.ok()) {
      Interpreter interpreter = CreateInterpreter(*model, 3);
      while (!is_written) {
        const auto output = InvokeWithOnes(interpreter);
        EXPECT_TRUE(!output.ok() || *output == expected);
      }
      ExpectError(InvokeWithOnes(interpreter), kChangedError);
    }
    writer.join();
  }
}

}  // namespace
}  // namespace twite::test
