// The graph passes, in the order in which they run. Each preserves the outputs of the graph and
// leaves every static node checked, so any subset of them is valid. Constant folding happens
// earlier, when the graph is built, and views are elided later, when memory is planned.
#ifndef TWITE_PASSES_PASSES_H_
#define TWITE_PASSES_PASSES_H_

#include "twite/registry.h"

namespace twite {

class GraphRewriter;

// Adds the passes to `registry`, with the fused operators that they create.
void RegisterPasses(Registry& registry);

// Converts a BATCH_MATMUL whose right operand is one constant matrix to FULLY_CONNECTED, whose
// weights are packed once.
absl::Status ConvertBatchMatMulToFullyConnected(GraphRewriter& rewriter);

// In the body of a WHILE, moves the projections of a loop-invariant sequence to the prologue, and
// replaces the copying update of an accumulated array with an in-place WRITE_ROW.
absl::Status HoistLoopInvariants(GraphRewriter& rewriter);

// Removes the pure nodes that no output depends on.
absl::Status EliminateDeadNodes(GraphRewriter& rewriter);

// Recognizes PRELU and mean squares that are expressed as several nodes, and removes explicit
// broadcasts before operators that broadcast implicitly.
absl::Status Canonicalize(GraphRewriter& rewriter);

// Replaces LOG(EXP(x) + 1) with SOFTPLUS, which does not overflow for large x.
absl::Status RecognizeSoftplus(GraphRewriter& rewriter);

// Replaces the nodes of a layer or RMS normalization, in any order, with one LAYER_NORM. It starts
// from the MEAN_SQUARE nodes that Canonicalize creates.
absl::Status RecognizeLayerNorms(GraphRewriter& rewriter);

// Moves a TRANSPOSE above elementwise nodes until it is adjacent to its inverse. FoldCopies then
// cancels the pair.
absl::Status HoistTransposes(GraphRewriter& rewriter);

// Folds a chain of transposes and slices into one STRIDED_COPY or a view, and makes BATCH_MATMUL
// read its operands from the source of such a chain.
absl::Status FoldCopies(GraphRewriter& rewriter);

// Fuses a PAD into the convolution that consumes it.
absl::Status FusePadding(GraphRewriter& rewriter);

// Replaces SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND with a dilated convolution.
absl::Status FuseDilations(GraphRewriter& rewriter);

// Sets Fusion::has_discontinuous_consumer on each convolution whose output reaches a comparison,
// an ordering or a rounding operator without passing through a matrix product or a reduction by
// sum.
absl::Status MarkDiscontinuousConsumers(GraphRewriter& rewriter);

// Fuses constant scales and offsets, residuals and activations into the convolution or fully
// connected layer that produces their input.
absl::Status FuseEpilogues(GraphRewriter& rewriter);

// Repeats the input channels of a depthwise convolution, so that its depth multiplier becomes 1.
absl::Status ExpandDepthMultiplier(GraphRewriter& rewriter);

// Fuses connected elementwise nodes into ELEMENTWISE_GROUP nodes, each of which runs as one loop.
absl::Status FuseElementwise(GraphRewriter& rewriter);

// Aliases the inputs of CONCATENATION and PACK to their ranges of the output, so that their
// producers write the output directly.
absl::Status EliminateConcatenations(GraphRewriter& rewriter);

}  // namespace twite

#endif  // TWITE_PASSES_PASSES_H_
