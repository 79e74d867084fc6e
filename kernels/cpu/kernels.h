// The factories of the kernels that are written on Highway.
#ifndef TWITE_KERNELS_CPU_KERNELS_H_
#define TWITE_KERNELS_CPU_KERNELS_H_

#include "kernels/common/packing.h"

namespace twite::cpu {

class CpuBackend;

StatusOrKernel CreateArgMinMax(Node& node);
StatusOrKernel CreateBatchMatMul(Node& node, const CpuBackend& backend);
StatusOrKernel CreateConvolution(Node& node, const CpuBackend& backend);
StatusOrKernel CreateConvolution3D(Node& node, const CpuBackend& backend);
StatusOrKernel CreateConvolution3DTranspose(Node& node, const CpuBackend& backend);
StatusOrKernel CreateLayerNorm(Node& node);
StatusOrKernel CreateElementwise(Node& node);
StatusOrKernel CreateFft(Node& node);
StatusOrKernel CreateGemv(Node& node, const CpuBackend& backend);
StatusOrKernel CreatePool(Node& node);
StatusOrKernel CreateDataMovement(Node& node);
StatusOrKernel CreateRecurrent(Node& node);
StatusOrKernel CreateReduce(Node& node);
StatusOrKernel CreateResizeBilinear(Node& node);
StatusOrKernel CreateNormalization(Node& node);
StatusOrKernel CreateEmbeddingLookup(Node& node);

}  // namespace twite::cpu

#endif  // TWITE_KERNELS_CPU_KERNELS_H_
