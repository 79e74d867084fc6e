#include "delegates/xnnpack/operator_kernel.h"

#include <memory>
#include <string_view>
#include <utility>

#include "delegates/xnnpack/special_values.h"
#include "interpreter/graph/graph.h"
#include "kernels/common/enabled_types.h"

namespace twite::xnnpack {

static_assert(Memory::kPadding >= XNN_EXTRA_BYTES);

absl::Status ToStatus(xnn_status status) {
  switch (status) {
    case xnn_status_success:
      return absl::OkStatus();
    case xnn_status_out_of_memory:
      return absl::ResourceExhaustedError("XNNPACK cannot allocate memory");
    case xnn_status_unsupported_hardware:
      return Invalid("XNNPACK does not support the instruction sets of this processor");
    default:
      return Invalid("XNNPACK rejected the parameters with xnn_status ", static_cast<int>(status));
  }
}

absl::Status CheckType(const Tensor* tensor, std::string_view name, TypeSet supported_types) {
  TWITE_REJECT_UNLESS(tensor == nullptr || supported_types.contains(tensor->type()), name,
                      " type is ", tensor->type(), "; supported types: ", supported_types);
  return absl::OkStatus();
}

OperatorHandle::~OperatorHandle() {
  if (op_ != nullptr) xnn_delete_operator(op_);
}

absl::Status OperatorKernel::ReserveIndirectionBuffer(const Node& node, int64_t tap_count) {
  constexpr double kMaxBytes = 1 << 30;
  // Some operators also have a zero buffer for each image.
  constexpr double kBytesPerImage = 64;
  const Shape& shape = node.output().shape();
  const double bytes =
      (static_cast<double>(shape.Product(1, 3)) * static_cast<double>(tap_count) * sizeof(void*)) +
      (static_cast<double>(shape[0]) * kBytesPerImage);
  TWITE_REJECT_UNLESS(bytes <= kMaxBytes, "the indirection buffer needs ", bytes / kMaxBytes,
                      " GiB; the maximum is 1 GiB");
  return memory_reservation.Add(static_cast<size_t>(bytes));
}

absl::Status OperatorKernel::Initialize(Node& node) {
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Tensor* input = node.inputs[i];
    TWITE_REJECT_UNLESS(input == nullptr || input->size() > 0, "input ", i, " has shape ",
                        input->shape(), "; only non-empty inputs are supported");
  }
  thread_pool = GetThreadPool(node).handle();
  return ToStatus(xnn_initialize(/*allocator=*/nullptr));
}

absl::Status OperatorKernel::EnableReferenceFallback(Node& node, const Tensor& checked_tensor) {
  checked_tensor_ = &checked_tensor;
  // The check reserves the scratch space of the reference kernel.
  return node.graph().Check(node);
}

absl::Status OperatorKernel::Run(Node& node) {
  TWITE_TRY(ToStatus(setup(op.get(), node, node.scratch(workspace_).data())));
  TWITE_TRY(ToStatus(xnn_run_operator(op.get(), thread_pool)));
  const bool has_special_values = IsTypeEnabled(DataType::kFloat32) && checked_tensor_ != nullptr &&
                                  HasSpecialValues(checked_tensor_->values<float>());
  return has_special_values ? node.op().Run(node) : absl::OkStatus();
}

StatusOrKernel CreateOperatorKernel(
    Node& node, absl::FunctionRef<absl::Status(OperatorKernel& kernel)> prepare) {
  auto kernel = std::make_unique<OperatorKernel>();
  TWITE_TRY(kernel->Initialize(node));
  TWITE_TRY(prepare(*kernel));
  kernel->ReserveWorkspace(node);
  return kernel;
}

}  // namespace twite::xnnpack
