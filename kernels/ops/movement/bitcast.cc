#include <cstdint>
#include <cstring>
#include <optional>

#include "kernels/common/checks.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

// The types whose in-memory representation is the same as in the model file.
constexpr TypeSet kBitcastTypes = kNumberTypes | kFloat8Types | kComplexTypes | DataType::kBool;

class Bitcast final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kBitcastTypes};

  absl::Status Check(Node& node) override {
    const Tensor& output = node.output();
    TWITE_TRY(RequireType(output, kBitcastTypes, "the output"));
    const auto src_size = static_cast<int64_t>(node.input(0).element_size());
    const auto dst_size = static_cast<int64_t>(output.element_size());
    Shape shape = node.input(0).shape();
    if (src_size > dst_size) shape.push_back(src_size / dst_size);
    if (src_size < dst_size) {
      TWITE_REQUIRE(!shape.empty() && shape.back() == dst_size / src_size, "the input has shape ",
                    shape, ", but the last axis should have length ", dst_size / src_size,
                    " to form one ", output.type());
      shape.Erase(shape.rank() - 1);
    }
    return node.SetOutput(0, output.type(), shape);
  }

  std::optional<View> OutputAsView(const Node& node, int /*output*/) const override {
    if (node.output().type() == DataType::kBool) return std::nullopt;
    // The input may itself be a view, which is aligned only to its own element size.
    if (node.output().element_size() > node.input(0).element_size()) return std::nullopt;
    return View{0, 0};
  }

  absl::Status Run(Node& node) override {
    std::memcpy(node.output().data(), node.input(0).data(), node.output().byte_size());
    if (node.output().type() == DataType::kBool) {
      // Bytes other than 0 and 1 are not valid bool values.
      for (uint8_t& byte : node.output().values<uint8_t>()) byte = byte != 0 ? 1 : 0;
    }
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterBitcast(Registry& registry) { registry.Add<Bitcast>(schema::BuiltinOperator_BITCAST); }

}  // namespace twite
