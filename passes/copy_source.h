// Describes the output of a data movement node as a strided view of its input.
#ifndef TWITE_PASSES_COPY_SOURCE_H_
#define TWITE_PASSES_COPY_SOURCE_H_

#include <optional>

#include "kernels/common/strided_view.h"
#include "passes/graph_rewriter.h"

namespace twite {

// The elements of a copy are, in order, those of `view` within `tensor`.
struct CopySource {
  Tensor* tensor;
  StridedView view;
};

// Returns the source of `tensor` if its producer is a pure transpose, slice, reshape, split or
// broadcast.
std::optional<CopySource> FindCopySource(const GraphRewriter& rewriter, const Tensor& tensor);

}  // namespace twite

#endif  // TWITE_PASSES_COPY_SOURCE_H_
