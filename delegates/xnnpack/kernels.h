#ifndef TWITE_DELEGATES_XNNPACK_KERNELS_H_
#define TWITE_DELEGATES_XNNPACK_KERNELS_H_

#include "kernels/common/packing.h"

namespace twite::xnnpack {

StatusOrKernel CreateBatchMatMul(Node& node);
StatusOrKernel CreateConvolution(Node& node);
StatusOrKernel CreateMaxPool(Node& node);
StatusOrKernel CreateReduce(Node& node);
StatusOrKernel CreateResizeBilinear(Node& node);

}  // namespace twite::xnnpack

#endif  // TWITE_DELEGATES_XNNPACK_KERNELS_H_
