#include <cstdint>
#include <utility>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/options.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

constexpr int kOnValue = 2;
constexpr int kOffValue = 3;

class OneHot final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 4, .typed_input = kOnValue, .shape_inputs = {1}};

  absl::Status Check(Node& node) override {
    const Tensor& indices = node.input(0);
    const DataType type = node.input(kOnValue).type();
    TWITE_TRY(RequireType(indices, kIntegerTypes, "the index tensor"));
    TWITE_TRY(RequireSize(node.input(kOnValue), 1, "the on value"));
    TWITE_TRY(RequireScalar(node.input(kOffValue), type, "the off value"));
    TWITE_ASSIGN(depth_, ReadInteger(node.input(1), "the depth"));
    TWITE_REQUIRE(depth_ >= 0, "the depth is ", depth_, ", but should not be negative");
    TWITE_ASSIGN(const int axis, ResolveAxis(GetBuiltinOptions<schema::OneHotOptions>(node).axis(),
                                             indices.rank() + 1));
    Shape shape = indices.shape();
    inner_size_ = shape.Product(axis, shape.rank());
    shape.Insert(axis, depth_);
    return node.SetOutput(0, type, shape);
  }

  absl::Status Run(Node& node) override {
    const Tensor& indices = node.input(0);
    Tensor& output = node.output();
    FillElements(node.input(kOffValue).data(), output, 0, output.size());
    return Dispatch<kIntegerTypes>(indices.type(), [&]<typename Index>() {
      DispatchBySize(output.element_size(), [&]<typename T>() {
        WriteOnValues(indices.values<Index>(), *node.input(kOnValue).data<T>(), output.data<T>());
      });
    });
  }

 private:
  template <typename Index, typename T>
  void WriteOnValues(absl::Span<const Index> indices, T on_value, T* output) const {
    const int64_t depth = depth_;
    const int64_t inner_size = inner_size_;
    int64_t column = 0;
    for (const Index index : indices) {
      // An out-of-range index is valid, and leaves every element at the off value.
      if (std::cmp_greater_equal(index, 0) && std::cmp_less(index, depth))
        output[(static_cast<int64_t>(index) * inner_size) + column] = on_value;
      if (++column < inner_size) continue;
      column = 0;
      output += depth * inner_size;
    }
  }

  int64_t depth_ = 0;
  int64_t inner_size_ = 0;
};

}  // namespace

void RegisterOneHot(Registry& registry) { registry.Add<OneHot>(schema::BuiltinOperator_ONE_HOT); }

}  // namespace twite
