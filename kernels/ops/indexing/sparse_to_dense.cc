#include <algorithm>
#include <cstdint>
#include <functional>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/options.h"
#include "kernels/ops/indexing/indices.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

constexpr int kIndices = 0;
constexpr int kShape = 1;
constexpr int kValues = 2;
constexpr int kDefault = 3;

absl::Status RequireAscending(absl::Span<const int64_t> flat_indices) {
  const auto* first_violation =
      std::adjacent_find(flat_indices.begin(), flat_indices.end(), std::greater_equal<>());
  TWITE_REQUIRE(first_violation == flat_indices.end(), "validate_indices is set, but entry ",
                first_violation - flat_indices.begin() + 1, " of the indices ",
                first_violation[0] == first_violation[1] ? "duplicates the previous entry"
                                                         : "is out of order");
  return absl::OkStatus();
}

class SparseToDense final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {
      .inputs = 4, .typed_input = kValues, .shape_inputs = {kShape}};

  absl::Status Check(Node& node) override {
    const Tensor& indices = node.input(kIndices);
    const Tensor& values = node.input(kValues);
    TWITE_TRY(RequireType(indices, kIndexOrInt16Types, "the index tensor"));
    TWITE_REQUIRE(indices.rank() <= 2, "the index tensor has shape ", indices.shape(),
                  ", but should be a scalar, a vector or a matrix");
    TWITE_ASSIGN(const Shape shape, ReadIntegers(node.input(kShape), "the output shape"));
    TWITE_REQUIRE(!shape.empty(), "the output shape has rank 0, but should have rank 1 or more");
    const int64_t index_rank = indices.rank() == 2 ? indices.dim(1) : 1;
    TWITE_REQUIRE(index_rank == shape.rank(), "an index has ", index_rank,
                  " coordinates, but the output has shape ", shape);
    const int64_t count = indices.size() / index_rank;
    if (values.rank() > 0) TWITE_TRY(RequireShape(values, {count}, "the value tensor"));
    TWITE_TRY(RequireScalar(node.input(kDefault), values.type(), "the default value"));
    validate_indices_ = GetBuiltinOptions<schema::SparseToDenseOptions>(node).validate_indices();
    flat_indices_ = node.Reserve<int64_t>(count);
    TWITE_TRY(node.SetOutput(0, values.type(), shape));
    TWITE_REQUIRE(count == 0 || node.output().size() > 0, "no index is in range for shape ", shape);
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    const Tensor& values = node.input(kValues);
    Tensor& output = node.output();
    const absl::Span<int64_t> flat_indices = node.scratch(flat_indices_);
    TWITE_TRY(
        ComputeFlatIndices(node.input(kIndices), output.rank(), output.shape(), flat_indices));
    if (validate_indices_) TWITE_TRY(RequireAscending(flat_indices));
    FillElements(node.input(kDefault).data(), output, 0, output.size());
    DispatchBySize(output.element_size(), [&]<typename T>() {
      const int value_stride = values.rank() == 0 ? 0 : 1;
      const T* value = values.data<T>();
      T* dense = output.data<T>();
      for (const int64_t flat_index : flat_indices) {
        dense[flat_index] = *value;
        value += value_stride;
      }
    });
    return absl::OkStatus();
  }

 private:
  bool validate_indices_ = false;
  Scratch<int64_t> flat_indices_;
};

}  // namespace

void RegisterSparseToDense(Registry& registry) {
  registry.Add<SparseToDense>(schema::BuiltinOperator_SPARSE_TO_DENSE);
}

}  // namespace twite
