// Benchmarks each operator family at a small size, which measures call overhead, and a large one.
#include <benchmark/benchmark.h>

#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/generators/random_graph.h"
#include "tests/harness/or_die.h"
#include "twite/twite.h"

namespace twite::test {
namespace {

constexpr int64_t kChannels = 64;

struct Family {
  const char* name;
  // Adds nodes that read `image`, of shape [1, size, size, kChannels], and returns their output.
  int (*add_nodes)(RandomGraph& g, int image);
  bool has_int8 = true;
};

int64_t GetImageSize(const RandomGraph& g, int image) { return g.GetShape(image)[1]; }

template <BuiltinOperator kOp>
int AddUnary(RandomGraph& g, int x) {
  return g.Op(kOp, {x}, g.MakeTensorLike(x));
}

template <BuiltinOperator kOp, int64_t kSize, int64_t kStride = 1>
int AddWindowedLayer(RandomGraph& g, int x) {
  return g.AddLayer(x, {.op = kOp, .height = {kSize, kStride}, .width = {kSize, kStride}});
}

// Adds a node whose second input is the constant int32 vector `kValues`.
template <BuiltinOperator kOp, int64_t... kValues>
int AddWithInt32Vector(RandomGraph& g, int x) {
  return g.Op(kOp, {x, g.AddInt32Vector({kValues...})}, g.MakeTensorLike(x));
}

int AddAddition(RandomGraph& g, int x) {
  return g.Op(BuiltinOperator_ADD, {x, g.Add(g.GetTensor(x))}, g.MakeTensorLike(x));
}

int AddSelect(RandomGraph& g, int x) {
  const int mask =
      g.Op(BuiltinOperator_LESS, {x, g.Add(g.MakeTensorLike(x, {kChannels}).Const())}, Bool());
  return g.Op(BuiltinOperator_SELECT_V2, {mask, x, g.Add(g.GetTensor(x))}, g.MakeTensorLike(x));
}

int AddQuantize(RandomGraph& g, int x) {
  return g.Op(BuiltinOperator_QUANTIZE, {x}, g.GenerateTensor(DataType::kUInt8));
}

int AddBatchMatMul(RandomGraph& g, int x) {
  return g.Op(BuiltinOperator_BATCH_MATMUL, {x, g.Add(g.GetTensor(x))}, g.MakeTensorLike(x),
              "BatchMatMulOptions {adj_y: true}");
}

int AddResize(RandomGraph& g, int x) {
  return g.Op(BuiltinOperator_RESIZE_BILINEAR,
              {x, g.AddInt32Vector(Shape::Filled(2, 2 * GetImageSize(g, x)))}, g.MakeTensorLike(x));
}

int AddSoftmax(RandomGraph& g, int x) {
  return g.Op(BuiltinOperator_SOFTMAX, {x}, F32(), "SoftmaxOptions {beta: 1}");
}

int AddTopK(RandomGraph& g, int x) {
  return g.MultiOp(BuiltinOperator_TOPK_V2, {x, g.AddInt32Scalar(5)},
                   {g.MakeTensorLike(x), I32()})[0];
}

int AddConcatenation(RandomGraph& g, int x) {
  return g.Op(BuiltinOperator_CONCATENATION, {x, x}, g.MakeTensorLike(x),
              "ConcatenationOptions {axis: 3}");
}

int AddGather(RandomGraph& g, int x) {
  const int64_t image_size = GetImageSize(g, x);
  const int indices = g.Add(I32({image_size}).Between(0, static_cast<double>(image_size - 1)));
  return g.Op(BuiltinOperator_GATHER, {x, indices}, g.MakeTensorLike(x), "GatherOptions {axis: 2}");
}

int AddRnn(RandomGraph& g, int x) {
  const int64_t image_size = GetImageSize(g, x);
  const int sequences = g.Op(BuiltinOperator_RESHAPE,
                             {x, g.AddInt32Vector({image_size, image_size, kChannels})}, F32());
  const std::vector<TestTensor> filter =
      g.GenerateWeightsAndBias(F32(), {kChannels, kChannels}, 0, kChannels, false);
  return g.Op(BuiltinOperator_UNIDIRECTIONAL_SEQUENCE_RNN,
              {sequences, g.Add(filter[0]), g.Add(filter[0]), g.Add(filter[1]),
               g.Add(F32({image_size, kChannels}).Variable())},
              F32(), "SequenceRNNOptions {fused_activation_function: TANH}");
}

int AddRfft2D(RandomGraph& g, int x) {
  return g.Op(BuiltinOperator_RFFT2D, {x, g.AddInt32Vector({GetImageSize(g, x), kChannels})},
              C64());
}

constexpr Family kFamilies[] = {
    {"add", AddAddition},
    {"tanh", AddUnary<BuiltinOperator_TANH>},
    {"select", AddSelect},
    {"quantize", AddQuantize},
    {"conv_1x1", AddWindowedLayer<BuiltinOperator_CONV_2D, 1>},
    {"conv_3x3", AddWindowedLayer<BuiltinOperator_CONV_2D, 3>},
    {"depthwise_3x3", AddWindowedLayer<BuiltinOperator_DEPTHWISE_CONV_2D, 3>},
    {"max_pool", AddWindowedLayer<BuiltinOperator_MAX_POOL_2D, 2, 2>},
    {"batch_matmul", AddBatchMatMul},
    {"resize", AddResize},
    {"softmax", AddSoftmax, false},
    {"mean", AddWithInt32Vector<BuiltinOperator_MEAN, 1, 2>},
    {"top_k", AddTopK},
    {"transpose", AddWithInt32Vector<BuiltinOperator_TRANSPOSE, 0, 3, 1, 2>},
    {"concatenation", AddConcatenation},
    {"gather", AddGather},
    {"rnn", AddRnn, false},
    {"rfft", AddRfft2D, false},
};

void RunBenchmark(benchmark::State& state, const Family& family, DataType type) {
  const int64_t image_size = state.range(0);
  RandomGraph graph(0, {});
  graph.AddOutput(family.add_nodes(
      graph, graph.Add(graph.GenerateTensor(type, {1, image_size, image_size, kChannels}))));
  Interpreter interpreter = OrDie(Interpreter::Create(OrDie(graph.Build()), BuiltinRegistry()));
  OrDie(interpreter.AllocateTensors());
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    OrDie(interpreter.inputs()[i]->CopyFrom(OrDie(graph.tensors()[graph.inputs()[i]].ToTensor(i))));
  }
  for ([[maybe_unused]] const auto iteration : state) OrDie(interpreter.Invoke());
  state.SetItemsProcessed(state.iterations() * image_size * image_size * kChannels);
  state.SetLabel(std::string(interpreter.Plan().back().kernel));
}

void RegisterFamilies() {
  for (const Family& family : kFamilies) {
    for (const DataType type : {DataType::kFloat32, DataType::kInt8}) {
      if (type == DataType::kInt8 && !family.has_int8) continue;
      benchmark::RegisterBenchmark(absl::StrCat(family.name, "/", type), RunBenchmark, family, type)
          ->ArgName("side")
          ->Arg(4)
          ->Arg(128)
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace twite::test

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  twite::test::RegisterFamilies();
  benchmark::RunSpecifiedBenchmarks();
}
