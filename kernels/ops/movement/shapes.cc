// Operators whose outputs describe shapes.
#include <algorithm>
#include <cstdint>

#include "interpreter/graph/graph.h"
#include "kernels/common/checks.h"
#include "kernels/ops/movement/register.h"

namespace twite {
namespace {

// SHAPE and RANK. The output tensor's type is int32 or int64; the `out_type` option is redundant.
class ShapeOrRank final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.reads_only_shapes = true};

  bool ReadsInput(int /*input*/) const override { return false; }

  absl::Status Check(Node& node) override {
    TWITE_TRY(RequireType(node.output(), kIndexTypes, "the output"));
    const Shape rank = {node.input(0).rank()};
    const bool is_rank = node.code() == schema::BuiltinOperator_RANK;
    result_ = is_rank ? rank : node.input(0).shape();
    return node.SetOutput(0, node.output().type(), is_rank ? Shape() : rank);
  }

  absl::Status Run(Node& node) override {
    for (int i = 0; i < result_.rank(); ++i) SetIntegerAt(node.output(), i, result_[i]);
    return absl::OkStatus();
  }

 private:
  Shape result_;
};

class BroadcastArgs final : public Operator {
 public:
  // The inputs are not shape inputs, because their lengths alone determine the output shape.
  static constexpr OperatorSpec kSpec = {.inputs = 2, .types = kIndexTypes};

  absl::Status Check(Node& node) override {
    const Tensor& a = node.input(0);
    const Tensor& b = node.input(1);
    TWITE_TRY(RequireType(b, a.type(), "the second shape"));
    TWITE_TRY(RequireRank(a, 1, "the first shape"));
    TWITE_TRY(RequireRank(b, 1, "the second shape"));
    if (a.is_constant() && b.is_constant()) {
      TWITE_TRY(node.graph().constants().RunWithLoaded(
          node.inputs, [&] { return ComputeBroadcastShape(node).status(); }));
    }
    return node.SetOutput(0, a.type(), {std::max(a.size(), b.size())});
  }

  absl::Status Run(Node& node) override {
    TWITE_ASSIGN(const Shape shape, ComputeBroadcastShape(node));
    for (int i = 0; i < shape.rank(); ++i) SetIntegerAt(node.output(), i, shape[i]);
    return absl::OkStatus();
  }

 private:
  static absl::StatusOr<Shape> ComputeBroadcastShape(const Node& node) {
    TWITE_ASSIGN(const Shape a, ReadIntegers(node.input(0), "the first shape"));
    TWITE_ASSIGN(const Shape b, ReadIntegers(node.input(1), "the second shape"));
    return BroadcastShapes(a, b);
  }
};

}  // namespace

void RegisterShapes(Registry& registry) {
  registry.Add<ShapeOrRank>(schema::BuiltinOperator_SHAPE);
  registry.Add<ShapeOrRank>(schema::BuiltinOperator_RANK);
  registry.Add<BroadcastArgs>(schema::BuiltinOperator_BROADCAST_ARGS);
}

}  // namespace twite
