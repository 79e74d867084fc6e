#include <cstdint>
#include <string_view>

#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/text/farm_hash.h"
#include "kernels/ops/text/register.h"

namespace twite {
namespace {

// Locality-sensitive hashing. Each seed produces one bit: the sign of the weighted sum of the
// seeded hashes of the input's rows. The DENSE type outputs each bit. The SPARSE type packs the
// bits of each row of seeds into one integer, with the row's index in the higher bits.
class LshProjection final : public Operator {
  enum Input : uint8_t { kSeeds, kInput, kWeights };

 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = {2, 3},
      .types = kAllTypes - kSubByteTypes - DataType::kResource - DataType::kVariant,
      .typed_input = kInput};

  absl::Status Check(Node& node) override {
    const schema::LSHProjectionType type =
        GetBuiltinOptions<schema::LSHProjectionOptions>(node).type();
    is_dense_ = type == schema::LSHProjectionType_DENSE;
    TWITE_REQUIRE(is_dense_ || type == schema::LSHProjectionType_SPARSE, "the projection type is ",
                  static_cast<int>(type), ", but should be SPARSE (1) or DENSE (2)");
    const Tensor& seeds = node.input(kSeeds);
    const Tensor& input = node.input(kInput);
    TWITE_TRY(RequireType(seeds, DataType::kFloat32, "the seed tensor"));
    TWITE_TRY(RequireRank(seeds, 2, "the seed tensor"));
    TWITE_REQUIRE(seeds.dim(1) <= 32, "a hash function has ", seeds.dim(1),
                  " bits, which is above the limit of 32");
    TWITE_REQUIRE(input.rank() > 0 && input.dim(0) > 0, "the input has shape ", input.shape(),
                  ", with no rows to hash");
    if (const Tensor* weights = node.optional_input(kWeights)) {
      TWITE_TRY(RequireType(*weights, DataType::kFloat32, "the weight tensor"));
      TWITE_TRY(RequireShape(*weights, {input.dim(0)}, "the weight tensor"));
    }
    return node.SetOutput(0, DataType::kInt32, {is_dense_ ? seeds.size() : seeds.dim(0)});
  }

  absl::Status Run(Node& node) override {
    TWITE_ASSIGN(const std::string_view bytes, SerializeInput(node.input(kInput)));
    TWITE_TRY(key_.Reserve(sizeof(float) + (bytes.size() / node.input(kInput).dim(0))));
    const int64_t bit_count = is_dense_ ? 1 : node.input(kSeeds).dim(1);
    const auto* seed = node.input(kSeeds).data<float>();
    for (int64_t i = 0; i < node.output().size(); ++i) {
      uint64_t signature = is_dense_ ? 0 : i;
      for (int bit = 0; bit < bit_count; ++bit)
        signature = (2 * signature) + ComputeSignBit(node, bytes, *seed++);
      node.output().data<int32_t>()[i] = static_cast<int32_t>(signature);
    }
    return absl::OkStatus();
  }

 private:
  // Returns the bytes to hash. Strings are hashed in their serialized form: a count, the offsets,
  // and then the characters.
  absl::StatusOr<std::string_view> SerializeInput(const Tensor& input) {
    if (input.type() != DataType::kString) {
      return std::string_view(input.data<char>(), input.byte_size());
    }
    size_t size = (input.size() + 2) * sizeof(uint32_t);
    size_t total_size = size;
    for (const std::string_view text : input.values<std::string_view>()) total_size += text.size();
    TWITE_TRY(serialized_strings_.Reserve(total_size));
    auto* header = serialized_strings_.data<uint32_t>();
    *header++ = static_cast<uint32_t>(input.size());
    for (const std::string_view text : input.values<std::string_view>()) {
      *header++ = static_cast<uint32_t>(size);
      size += text.copy(serialized_strings_.data<char>() + size, text.size());
    }
    *header = static_cast<uint32_t>(size);
    return std::string_view(serialized_strings_.data<char>(), size);
  }

  int ComputeSignBit(const Node& node, std::string_view bytes, float seed) const {
    const int64_t row_count = node.input(kInput).dim(0);
    const size_t row_size = bytes.size() / row_count;
    const Tensor* weights = node.optional_input(kWeights);
    *key_.data<float>() = seed;
    double sum = 0;
    for (int64_t row = 0; row < row_count; ++row) {
      bytes.copy(key_.data<char>() + sizeof(seed), row_size, row * row_size);
      const auto hash =
          static_cast<int64_t>(ComputeFarmHash({key_.data<char>(), sizeof(seed) + row_size}));
      sum += static_cast<double>(hash) * (weights == nullptr ? 1 : weights->data<float>()[row]);
    }
    return sum > 0 ? 1 : 0;
  }

  bool is_dense_ = false;
  // String lengths are unknown until Run, so these buffers cannot be scratch space.
  Memory serialized_strings_;
  Memory key_;
};

}  // namespace

void RegisterLshProjection(Registry& registry) {
  registry.Add<LshProjection>(schema::BuiltinOperator_LSH_PROJECTION);
}

}  // namespace twite
