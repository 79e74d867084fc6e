// Tests of an interpreter's effects on the host's memory, CPU time and floating-point mode.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <future>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "tests/generators/generators.h"
#include "tests/harness/tolerance.h"
#include "tests/interpreter/helpers.h"

namespace {

std::atomic<int64_t> allocation_count = 0;
// Each allocation decrements this counter, and fails if it was zero.
std::atomic<int64_t> allocations_until_failure = -1;

bool RecordAllocation() {
  ++allocation_count;
  return allocations_until_failure-- != 0;
}

}  // namespace

// The linker's --wrap option redirects the allocations of Twite and its dependencies to these
// functions. _Znwm is operator new.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __real_calloc(size_t count, size_t size);
void* __real_malloc(size_t size);
void* __real_realloc(void* block, size_t size);
int __real_posix_memalign(void** block, size_t alignment, size_t size);
void* __real_mmap(void* start, size_t size, int access, int flags, int file, off_t offset);
void* __real__Znwm(size_t size);

void* __wrap_calloc(size_t count, size_t size) {
  return RecordAllocation() ? __real_calloc(count, size) : nullptr;
}
void* __wrap_malloc(size_t size) { return RecordAllocation() ? __real_malloc(size) : nullptr; }
void* __wrap_realloc(void* block, size_t size) {
  return RecordAllocation() ? __real_realloc(block, size) : nullptr;
}
int __wrap_posix_memalign(void** block, size_t alignment, size_t size) {
  return RecordAllocation() ? __real_posix_memalign(block, alignment, size) : ENOMEM;
}
void* __wrap_mmap(void* start, size_t size, int access, int flags, int file, off_t offset) {
  return RecordAllocation() ? __real_mmap(start, size, access, flags, file, offset) : MAP_FAILED;
}
void* __wrap__Znwm(size_t size) {
  ++allocation_count;
  return __real__Znwm(size);
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace twite::test {
namespace {

std::shared_ptr<const Registry> CreateXnnpackRegistry() {
  return std::make_shared<const Registry>(BuiltinRegistry()->WithOnlyKernel("xnnpack"));
}

std::vector<Tensor> GenerateInputs(const RandomGraph& graph, uint64_t seed) {
  std::vector<Tensor> inputs;
  for (const int index : graph.inputs()) {
    inputs.push_back(OrDie(graph.tensors()[index].ToTensor(seed + index)));
  }
  return inputs;
}

// Calls `check` on one graph from each generator, with the full registry and with only XNNPACK.
template <typename Check>
void ForEachGraph(int64_t elements, Check check) {
  const auto xnnpack = CreateXnnpackRegistry();
  uint64_t seed = GTEST_FLAG_GET(random_seed) << 10;
  for (const std::vector<GraphGenerator>* generators :
       {&GetNodeGenerators(), &GetPatternGenerators()}) {
    for (const GraphGenerator& generator : *generators) {
      RandomGraph graph(++seed, {.elements = elements});
      generator.generate(graph);
      SCOPED_TRACE(graph.ToString());
      const std::vector<Tensor> inputs = GenerateInputs(graph, /*seed=*/0);
      for (const auto& registry : {BuiltinRegistry(), xnnpack}) check(graph, inputs, registry);
    }
  }
}

absl::Status RunWithInputs(Interpreter& interpreter, const std::vector<Tensor>& inputs) {
  TWITE_TRY(interpreter.AllocateTensors());
  for (size_t i = 0; i < inputs.size(); ++i) {
    TWITE_TRY(interpreter.inputs()[i]->CopyFrom(inputs[i]));
  }
  return interpreter.Invoke();
}

// Runs `interpreter` on `inputs` and returns the concatenated bytes of all outputs.
std::string RunAndGetOutputBytes(Interpreter& interpreter, const std::vector<Tensor>& inputs) {
  OrDie(RunWithInputs(interpreter, inputs));
  std::string bytes;
  for (const Tensor* output : interpreter.outputs()) {
    bytes.append(output->data<char>(), output->byte_size());
  }
  return bytes;
}

// Returns a convolution followed by a pool, whose input can be resized to any image size.
RandomGraph BuildSmallNetwork() {
  RandomGraph graph(1, {});
  const int x = graph.AddLayer(graph.Add(F32({1, 4, 4, 2})),
                               {.output_channels = 3, .height = {3}, .width = {3}});
  graph.AddOutput(
      graph.AddLayer(x, {.op = BuiltinOperator_MAX_POOL_2D, .height = {2}, .width = {2}}));
  return graph;
}

size_t GetHeapBytesInUse() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(ResourcesTest, RecoversFromEachFailedAllocation) {
  int error_count = 0;
  ForEachGraph(10000, [&](const RandomGraph& graph, const auto& inputs, const auto& registry) {
    const std::vector<uint8_t> file = OrDie(graph.Serialize());
    const auto create_interpreter = [&] {
      return OrDie(Interpreter::Create(OrDie(LoadModel(file)), registry));
    };
    Interpreter expected = create_interpreter();
    ExpectOk(RunWithInputs(expected, inputs));
    for (int64_t failing_index = 0;; ++failing_index) {
      Interpreter interpreter = create_interpreter();
      allocations_until_failure = failing_index;
      const absl::Status status = RunWithInputs(interpreter, inputs);
      if (allocations_until_failure.exchange(-1) >= 0) break;
      EXPECT_TRUE(status.ok() || absl::IsResourceExhausted(status)) << status;
      error_count += status.ok() ? 0 : 1;
      ExpectOk(RunWithInputs(interpreter, inputs));
      for (size_t i = 0; i < expected.outputs().size(); ++i) {
        const Tensor& output = *expected.outputs()[i];
        ExpectOk(CompareTensors(
            *interpreter.outputs()[i], output,
            ComputeKernelTolerance(*expected.model(), output, graph.tolerance_scale())));
      }
    }
  });
  EXPECT_GT(error_count, std::ssize(GetNodeGenerators()));
}

TEST(ResourcesTest, OutputsDoNotDependOnUninitializedOrStaleMemory) {
  const absl::Cleanup restore = [] { mallopt(M_PERTURB, 0); };
  ForEachGraph(3000, [](const RandomGraph& graph, const auto& inputs, const auto& registry) {
    Interpreter fresh = OrDie(Interpreter::Create(OrDie(graph.Build()), registry));
    mallopt(M_PERTURB, 0xFF);  // glibc fills new blocks with this byte's complement.
    const std::string expected = RunAndGetOutputBytes(fresh, inputs);
    mallopt(M_PERTURB, 0x01);
    Interpreter reused = OrDie(Interpreter::Create(OrDie(graph.Build()), registry));
    ExpectOk(RunWithInputs(reused, GenerateInputs(graph, /*seed=*/1000)));
    ExpectOk(reused.ResetVariableTensors());
    EXPECT_TRUE(RunAndGetOutputBytes(reused, inputs) == expected);
  });
}

// Unlike ASan, page protection also catches accesses by XNNPACK and any write to the model.
TEST(ResourcesTest, NothingIsReadPastTheEndOfAModel) {
  ForEachGraph(3000, [](const RandomGraph& graph, const auto& inputs, const auto& registry) {
    constexpr size_t kMaxPageSize = 64 << 10;
    const std::vector<uint8_t> file = OrDie(graph.Serialize());
    const size_t size = (file.size() | (kMaxPageSize - 1)) + 1;
    auto* pages = static_cast<uint8_t*>(
        mmap(nullptr, size + kMaxPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    const absl::Cleanup unmap = [&] { munmap(pages, size + kMaxPageSize); };
    ASSERT_EQ(mprotect(pages, size, PROT_WRITE), 0);
    const absl::Span<uint8_t> copy(pages + size - file.size(), file.size());
    std::copy(file.begin(), file.end(), copy.begin());
    ASSERT_EQ(mprotect(pages, size, PROT_READ), 0);
    Interpreter interpreter = OrDie(Interpreter::Create(OrDie(Model::FromBuffer(copy)), registry));
    ExpectOk(RunWithInputs(interpreter, inputs));
  });
}

// The interpreters pack and release the same weights concurrently.
void ExpectConcurrentInterpretersAgree(int num_threads) {
  ForEachGraph(20000, [&](const RandomGraph& graph, const auto& inputs, const auto& registry) {
    const auto model = OrDie(graph.Build());
    const auto run = [&] {
      Interpreter interpreter =
          OrDie(Interpreter::Create(model, registry, {.num_threads = num_threads}));
      return RunAndGetOutputBytes(interpreter, inputs);
    };
    std::future<std::string> others[] = {std::async(std::launch::async, run),
                                         std::async(std::launch::async, run)};
    const std::string outputs = run();
    for (std::future<std::string>& other : others) EXPECT_TRUE(other.get() == outputs);
  });
}

TEST(ResourcesTest, InterpretersOfOneThreadShareAModel) { ExpectConcurrentInterpretersAgree(1); }

TEST(ResourcesTest, InterpretersOfSeveralThreadsShareAModel) {
  ExpectConcurrentInterpretersAgree(3);
}

TEST(ResourcesTest, EnforcesTheMemoryLimitAndStaysUsable) {
  const absl::Cleanup restore = [limit = Memory::Limit()] { Memory::SetLimit(limit); };
  const size_t before = Memory::InUse();
  Memory::SetLimit(before + (1 << 20));
  {
    Interpreter interpreter = CreateInterpreter(BuildSmallNetwork());
    ExpectOk(interpreter.ResizeInput(0, {1, 20000, 20000, 2}));
    ExpectError(interpreter.Invoke(), "the memory limit is");
    ExpectOk(interpreter.ResizeInput(0, {1, 20, 20, 2}));
    ExpectOk(interpreter.Invoke());
    EXPECT_GT(Memory::InUse(), before);
  }
  EXPECT_EQ(Memory::InUse(), before);
}

// Returns the heap growth during a run, minus the bytes that the memory limit accounts for.
int64_t MeasureUncountedBytes(const ModelBuilder& model, const std::vector<TestTensor>& inputs) {
  Interpreter interpreter = OrDie(Interpreter::Create(OrDie(model.Build()), BuiltinRegistry()));
  const auto get_uncounted_bytes = [] {
    return static_cast<int64_t>(GetHeapBytesInUse() - Memory::InUse());
  };
  const int64_t before = get_uncounted_bytes();
  RunAndFormatOutputs(interpreter, inputs);
  return get_uncounted_bytes() - before;
}

TEST(GrowthTest, TheLimitCountsHashTablesAndSkipGrams) {
  ModelBuilder table;
  const int handle = table.Op(BuiltinOperator_HASHTABLE, {}, TestTensor(DataType::kResource),
                              "HashtableOptions {key_dtype: INT32, value_dtype: INT32}");
  const auto scalar = [&](int value) { return table.Add(I32({}, {value}).Const()); };
  const int keys = table.Op(BuiltinOperator_RANGE, {scalar(0), scalar(100'000), scalar(1)}, I32());
  table.MultiOp(BuiltinOperator_HASHTABLE_IMPORT, {handle, keys, keys}, {});
  table.SetOutputs({table.Op(BuiltinOperator_HASHTABLE_SIZE, {handle}, I64())});
  EXPECT_LT(MeasureUncountedBytes(table, {}), 64 << 10);

  std::string sentence;
  for (int i = 0; i < 100'000; ++i) sentence += "a ";
  ModelBuilder skip_gram;
  skip_gram.SetOutputs({skip_gram.Op(BuiltinOperator_SKIP_GRAM, {skip_gram.Add(Str({1}))}, Str(),
                                     "SkipGramOptions {ngram_size: 1}")});
  EXPECT_LT(MeasureUncountedBytes(skip_gram, {Str({1}, {sentence})}), 64 << 10);
}

TEST(ResourcesTest, ExpensiveNodesAreNotConstantFolded) {
  for (const int64_t side : {64, 1024}) {
    ModelBuilder model;
    const int matrix = model.Add(F32({side, side}).Const());
    model.SetOutputs({model.Op(BuiltinOperator_FULLY_CONNECTED, {matrix, matrix}, F32())});
    Interpreter interpreter = CreateInterpreter(model);
    OrDie(interpreter.AllocateTensors());
    EXPECT_EQ(interpreter.Plan().empty(), side == 64);
  }
}

TEST(ResourcesTest, XnnpackIndirectionBuffersAreBoundedAndCounted) {
  RandomGraph graph(1, {});
  graph.AddOutput(graph.AddLayer(graph.Add(F32({1, 100, 100, 1})),
                                 {.output_channels = 2, .height = {20}, .width = {20}}));
  Interpreter interpreter =
      OrDie(Interpreter::Create(OrDie(graph.Build()), CreateXnnpackRegistry()));
  const size_t before = Memory::InUse();
  ExpectOk(interpreter.AllocateTensors());
  EXPECT_GT(Memory::InUse() - before, sizeof(void*) * 100 * 100 * 20 * 20);
  ExpectOk(interpreter.ResizeInput(0, {1, 1000, 1000, 1}));
  ExpectOk(interpreter.AllocateTensors());
  EXPECT_THAT(interpreter.Plan()[0].refusals,
              testing::MatchesRegex("xnnpack: the indirection buffer needs .* maximum is 1 GiB"));
}

TEST(ResourcesTest, XnnpackRejectsAResizeThatWouldReadOutOfBounds) {
  ModelBuilder model;
  model.SetOutputs(
      {model.Op(BuiltinOperator_RESIZE_BILINEAR,
                {model.Add(F32({1, 1, 3, 1})), model.Add(I32({2}, {1, 16'000'000}).Const())}, F32(),
                "ResizeBilinearOptions {}")});
  Interpreter interpreter =
      OrDie(Interpreter::Create(OrDie(model.Build()), CreateXnnpackRegistry()));
  ExpectOk(interpreter.AllocateTensors());
  EXPECT_EQ(interpreter.Plan()[0].refusals,
            "xnnpack: axis 2 has length 16000000; the maximum is 2097152");
}

TEST(ResourcesTest, ARunWithUnchangedShapesAllocatesNothing) {
  ForEachGraph(20000, [](const RandomGraph& graph, const auto& inputs, const auto& registry) {
    Interpreter interpreter =
        OrDie(Interpreter::Create(OrDie(graph.Build()), registry, {.num_threads = 2}));
    const int64_t at_start = allocation_count;
    ExpectOk(RunWithInputs(interpreter, inputs));
    const int64_t after_first_run = allocation_count;
    const absl::Status status = interpreter.Invoke();
    const int64_t after_second_run = allocation_count;
    ExpectOk(status);
    EXPECT_GT(after_first_run, at_start);
    EXPECT_EQ(after_second_run, after_first_run);
  });
}

// The allocator caches some freed blocks and reports them as in use.
constexpr size_t kHeapToleranceBytes = 64 << 10;

TEST(GrowthTest, RunsWithChangingShapesDoNotGrow) {
  Interpreter interpreter = CreateInterpreter(BuildSmallNetwork());
  const auto run = [&](int count) {
    for (int i = 0; i < count; ++i) {
      OrDie(interpreter.ResizeInput(0, {1, 1 + (i % 4), 1 + (i % 5), 2}));
      OrDie(interpreter.Invoke());
    }
    return std::pair(Memory::InUse(), GetHeapBytesInUse());
  };
  const auto [tensors, heap] = run(100);
  const auto [later_tensors, later_heap] = run(100'000);
  EXPECT_EQ(later_tensors, tensors);
  EXPECT_LE(later_heap, heap + kHeapToleranceBytes);
}

TEST(GrowthTest, InterpretersDoNotLeak) {
  const std::vector<uint8_t> file = OrDie(BuildSmallNetwork().Serialize());
  const auto create_and_run = [&](int count) {
    for (int i = 0; i < count; ++i) {
      OrDie(OrDie(Interpreter::Create(OrDie(LoadModel(file)), BuiltinRegistry(),
                                      {.num_threads = i % 50 == 0 ? 2 : 1}))
                .Invoke());
    }
    return std::pair(Memory::InUse(), GetHeapBytesInUse());
  };
  const auto [tensors, heap] = create_and_run(100);
  const auto [later_tensors, later_heap] = create_and_run(10'000);
  EXPECT_EQ(later_tensors, tensors);
  EXPECT_LE(later_heap, heap + kHeapToleranceBytes);
}

TEST(ResourcesTest, IdleThreadsSleep) {
  Interpreter interpreter = CreateInterpreter(BuildSmallNetwork(), {.num_threads = 4});
  ExpectOk(interpreter.ResizeInput(0, {1, 300, 300, 2}));
  ExpectOk(interpreter.Invoke());
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 100);
}

TEST(ResourcesTest, AForkedChildRunsAndDestroysAnInterpreterWithoutItsThreads) {
  RandomGraph graph(1, {});
  graph.AddOutput(graph.AddLayer(graph.Add(F32({1, 64, 64, 32})), {.height = {3}, .width = {3}}));
  const std::vector<Tensor> inputs = GenerateInputs(graph, /*seed=*/0);
  std::optional<Interpreter> interpreter =
      OrDie(Interpreter::Create(OrDie(graph.Build()), BuiltinRegistry(), {.num_threads = 2}));
  const std::string expected = RunAndGetOutputBytes(*interpreter, inputs);
  // Wait until the worker thread blocks.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool agrees = RunAndGetOutputBytes(*interpreter, inputs) == expected;
    interpreter.reset();
    _exit(agrees ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(ResourcesTest, PreservesTheFloatingPointMode) {
  const absl::Cleanup restore = [] { std::fesetround(FE_TONEAREST); };
  ForEachGraph(20000, [](const RandomGraph& graph, const auto& inputs, const auto& registry) {
    std::fesetround(FE_UPWARD);
    Interpreter interpreter =
        OrDie(Interpreter::Create(OrDie(graph.Build()), registry, {.num_threads = 2}));
    ExpectOk(RunWithInputs(interpreter, inputs));
    const volatile float smallest_normal = 0x1p-126F;
    const volatile float subnormal = smallest_normal / 2;
    EXPECT_EQ(subnormal * 2, smallest_normal);
    EXPECT_GT(1 + smallest_normal, 1);
    std::fesetround(FE_TONEAREST);
  });
}

}  // namespace
}  // namespace twite::test
