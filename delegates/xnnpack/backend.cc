#include "delegates/xnnpack/backend.h"

#include "delegates/xnnpack/kernels.h"
#include "kernels/ops/neural/convolution.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite::xnnpack {

void XnnpackBackend::RegisterKernels(Registry& registry) const {
  const auto make_entry = [this](StatusOrKernel (*create)(Node&)) {
    return KernelEntry{name(), KernelEntry::Rank::kDelegate, create};
  };
  registry.AddKernel(schema::BuiltinOperator_BATCH_MATMUL, make_entry(CreateBatchMatMul));
  registry.AddKernel(schema::BuiltinOperator_CONV_2D, make_entry(CreateConvolution));
  registry.AddKernel(schema::BuiltinOperator_DEPTHWISE_CONV_2D, make_entry(CreateConvolution));
  registry.AddKernel(schema::BuiltinOperator_FULLY_CONNECTED, make_entry(CreateConvolution));
  registry.AddKernel(schema::BuiltinOperator_MAX_POOL_2D, make_entry(CreateMaxPool));
  registry.AddKernel(schema::BuiltinOperator_MEAN, make_entry(CreateReduce));
  registry.AddKernel(schema::BuiltinOperator_RESIZE_BILINEAR, make_entry(CreateResizeBilinear));
  registry.AddKernel(schema::BuiltinOperator_SUM, make_entry(CreateReduce));
  registry.AddKernel(schema::BuiltinOperator_TRANSPOSE_CONV, make_entry(CreateConvolution));
  registry.AddKernel(kTransposeConvBiasName, make_entry(CreateConvolution));
}

}  // namespace twite::xnnpack
