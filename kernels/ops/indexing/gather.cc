#include "kernels/ops/indexing/gather.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/options.h"
#include "kernels/ops/indexing/gather_scatter_geometry.h"
#include "kernels/ops/indexing/indices.h"
#include "kernels/ops/indexing/register.h"

namespace twite {
namespace {

// Calls `copy(dst, src)` for each slice.
template <typename Index, typename Copy>
void CopySlices(GatherSizes sizes, size_t slice_bytes, const std::byte* src, const Index* indices,
                std::byte* dst, Copy copy) {
  for (int64_t batch = 0; batch < sizes.batches; ++batch, indices += sizes.count) {
    for (int64_t outer = 0; outer < sizes.outer; ++outer, src += sizes.axis * slice_bytes) {
      for (int64_t i = 0; i < sizes.count; ++i, dst += slice_bytes)
        copy(dst, src + (indices[i] * slice_bytes));
    }
  }
}

class GatherNd final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2};

  absl::Status Check(Node& node) override {
    TWITE_ASSIGN(addressing_, SliceAddressing::Create(node.input(1), node.input(0).shape()));
    TWITE_TRY(node.SetOutput(0, node.input(0).type(), addressing_.slices_shape));
    flat_indices_ = node.Reserve<int64_t>(node.output().size() == 0 ? 0 : addressing_.num_points);
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    const Shape& indexed_shape = addressing_.indexed_shape;
    const absl::Span<int64_t> flat_indices = node.scratch(flat_indices_);
    TWITE_TRY(ComputeFlatIndices(node.input(1), indexed_shape.rank(), indexed_shape, flat_indices));
    const GatherSizes sizes = {.axis = indexed_shape.NumElements(),
                               .inner = addressing_.slice_size,
                               .count = addressing_.num_points};
    return GatherSlices(sizes, node.input(0), DataType::kInt64, flat_indices.data(), node.output());
  }

 private:
  SliceAddressing addressing_;
  Scratch<int64_t> flat_indices_;
};

class StablehloGather final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.inputs = 2};

  absl::Status Check(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::StablehloGatherOptions>(node);
    const GatherScatterGeometry::Options geometry_options = {
        .window_axes = {options.offset_dims(), "offset_dims"},
        .collapsed_slice_dims = {options.collapsed_slice_dims(), "collapsed_slice_dims"},
        .start_index_map = {options.start_index_map(), "start_index_map"},
        .index_vector_axis = options.index_vector_dim()};
    TWITE_ASSIGN(geometry_,
                 GatherScatterGeometry::Create(geometry_options, node.input(0), node.input(1)));
    const std::vector<int64_t> sizes = CopyToVector(options.slice_sizes());
    const Shape window(sizes.begin(), sizes.end());
    TWITE_ASSIGN(const Shape shape, geometry_.GetSlicesShape(window));
    TWITE_TRY(node.SetOutput(0, node.input(0).type(), shape));
    geometry_.PlanRuns(window, shape);
    return absl::OkStatus();
  }

  absl::Status Run(Node& node) override {
    geometry_.ForEachRun(node.input(1), GatherScatterGeometry::OutOfBoundsMode::kClamp,
                         [&](int64_t operand_offset, int64_t slices_offset, int64_t count) {
                           CopyElements(node.input(0), operand_offset, node.output(), slices_offset,
                                        count);
                         });
    return absl::OkStatus();
  }

 private:
  GatherScatterGeometry geometry_;
};

}  // namespace

template <typename Index>
void GatherSlices(const GatherSizes& sizes, size_t element_size, const std::byte* src,
                  const Index* indices, std::byte* dst) {
  const size_t slice_bytes = sizes.inner * element_size;
  if (slice_bytes == 0 || slice_bytes > 2 * sizeof(Opaque<16>)) {
    CopySlices(sizes, slice_bytes, src, indices, dst,
               [=](std::byte* dst_slice, const std::byte* src_slice) {
                 std::memcpy(dst_slice, src_slice, slice_bytes);
               });
    return;
  }
  // A short slice is copied with one fixed-size move, or with two that overlap.
  DispatchBySize(std::bit_floor(slice_bytes), [&]<typename Chunk>() {
    constexpr size_t kChunkBytes = sizeof(Chunk);
    if (slice_bytes == kChunkBytes) {
      CopySlices(sizes, kChunkBytes, src, indices, dst,
                 [](std::byte* dst_slice, const std::byte* src_slice) {
                   std::memcpy(dst_slice, src_slice, kChunkBytes);
                 });
    } else if constexpr (kChunkBytes > 1) {
      CopySlices(sizes, slice_bytes, src, indices, dst,
                 [=](std::byte* dst_slice, const std::byte* src_slice) {
                   std::memcpy(dst_slice, src_slice, kChunkBytes);
                   std::memcpy(dst_slice + slice_bytes - kChunkBytes,
                               src_slice + slice_bytes - kChunkBytes, kChunkBytes);
                 });
    }
  });
}

template void GatherSlices(const GatherSizes& sizes, size_t element_size, const std::byte* src,
                           const int64_t* indices, std::byte* dst);

absl::Status GatherSlices(const GatherSizes& sizes, const Tensor& input, DataType index_type,
                          const void* indices, Tensor& output) {
  return Dispatch<kIndexOrInt16Types>(index_type, [&]<typename Index>() {
    GatherSlices(sizes, input.element_size(), input.data(), static_cast<const Index*>(indices),
                 output.data());
  });
}

absl::Status Gather::Check(Node& node) {
  const auto& options = GetBuiltinOptions<schema::GatherOptions>(node);
  const Shape& input = node.input(0).shape();
  const Shape& indices = node.input(1).shape();
  TWITE_TRY(RequireType(node.input(1), kIndexOrInt16Types, "the index tensor"));
  TWITE_ASSIGN(const int axis, ResolveAxis(options.axis(), input.rank()));
  const int batch_axes = options.batch_dims() + (options.batch_dims() < 0 ? indices.rank() : 0);
  TWITE_REQUIRE(batch_axes >= 0 && batch_axes <= axis && batch_axes <= indices.rank(),
                "batch_dims ", options.batch_dims(), " is out of range for axis ", axis,
                " and indices of rank ", indices.rank());
  TWITE_REQUIRE(input.Slice(0, batch_axes) == indices.Slice(0, batch_axes), "the input has shape ",
                input, " and the indices have shape ", indices, ", but their first ", batch_axes,
                " axes (batch_dims) should be equal");
  sizes_ = {.batches = input.Product(0, batch_axes),
            .outer = input.Product(batch_axes, axis),
            .axis = input[axis],
            .inner = input.Product(axis + 1, input.rank()),
            .count = indices.Product(batch_axes, indices.rank())};
  Shape shape = input.Slice(0, axis);
  shape.Append(indices.Slice(batch_axes, indices.rank()));
  shape.Append(input.Slice(axis + 1, input.rank()));
  return node.SetOutput(0, node.input(0).type(), shape);
}

absl::Status Gather::Run(Node& node) {
  const Tensor& indices = node.input(1);
  TWITE_TRY(CheckIndices(indices, sizes_.axis));
  return GatherSlices(sizes_, node.input(0), indices.type(), indices.data(), node.output());
}

void RegisterGathers(Registry& registry) {
  registry.Add<Gather>(schema::BuiltinOperator_GATHER);
  registry.Add<GatherNd>(schema::BuiltinOperator_GATHER_ND);
  registry.Add<StablehloGather>(schema::BuiltinOperator_STABLEHLO_GATHER);
}

}  // namespace twite
