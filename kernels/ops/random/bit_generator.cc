#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/options.h"
#include "kernels/ops/random/counter_based_prng.h"
#include "kernels/ops/random/register.h"

namespace twite {
namespace {

// STABLEHLO_RNG_BIT_GENERATOR. The input state holds a key, a counter and, optionally for Philox, a
// stream. Output 0 is the next state. Output 1 holds the random bits, in the shape and type that
// the model gives it.
class BitGenerator final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.outputs = 2, .types = DataType::kUInt64};

  absl::Status Check(Node& node) override {
    const schema::RngAlgorithm algorithm =
        GetBuiltinOptions<schema::StablehloRngBitGeneratorOptions>(node).algorithm();
    TWITE_REQUIRE(algorithm >= schema::RngAlgorithm_MIN && algorithm <= schema::RngAlgorithm_MAX,
                  "algorithm is ", static_cast<int>(algorithm),
                  ", but should be DEFAULT (0), PHILOX (1) or THREEFRY (2)");
    is_threefry_ = algorithm == schema::RngAlgorithm_THREEFRY;
    const Tensor& state = node.input(0);
    const bool has_stream = !is_threefry_ && state.size() == 3;
    TWITE_TRY(RequireShape(state, {has_stream ? 3 : 2}, "the state"));
    const Tensor& bits = node.output(1);
    TWITE_TRY(RequireType(bits, kIntegerTypes, "the output of random bits"));
    TWITE_TRY(node.SetOutput(0, DataType::kUInt64, state.shape()));
    return node.SetOutput(1, bits.type(), Shape(bits.shape()));
  }

  absl::Status Run(Node& node) override {
    CopyElements(node.input(0), 0, node.output(0), 0, node.input(0).size());
    const absl::Span<uint64_t> state = node.output(0).values<uint64_t>();
    const uint64_t key = state[0];
    const uint64_t stream = state.size() == 3 ? state[2] : key;
    if (is_threefry_) {
      FillWithBlocks(node.output(1), [&] { return GenerateThreefryBlock(key, state[1]++); });
    } else {
      FillWithBlocks(node.output(1), [&] { return GeneratePhiloxBlock(key, state[1]++, stream); });
    }
    return absl::OkStatus();
  }

 private:
  template <typename GenerateBlock>
  static void FillWithBlocks(Tensor& bits, GenerateBlock generate_block) {
    for (size_t offset = 0; offset < bits.byte_size(); offset += sizeof(generate_block())) {
      const auto block = generate_block();
      std::memcpy(bits.data() + offset, &block, std::min(sizeof(block), bits.byte_size() - offset));
    }
  }

  bool is_threefry_ = false;
};

}  // namespace

void RegisterBitGenerator(Registry& registry) {
  registry.Add<BitGenerator>(schema::BuiltinOperator_STABLEHLO_RNG_BIT_GENERATOR);
}

}  // namespace twite
