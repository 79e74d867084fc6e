#include "passes/passes.h"

#include <cstdint>
#include <string_view>

#include "kernels/common/enabled_types.h"
#include "kernels/ops/fused/elementwise_group.h"
#include "kernels/ops/fused/layer_norm.h"
#include "kernels/ops/fused/mean_square.h"
#include "kernels/ops/fused/row_access.h"
#include "kernels/ops/fused/softplus.h"
#include "kernels/ops/fused/strided_copy.h"
#include "passes/graph_rewriter.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

using RewriteFunction = absl::Status (*)(GraphRewriter&);

static_assert(kFusedOpcodeEnd <= UseDefIndex::kMaxOpcodeCount);

// These select the passes and fused operators that a selective build links.
constexpr bool kHasFloat32 = IsTypeEnabled(DataType::kFloat32);
constexpr bool kHasLoops = IsOperatorEnabled(BuiltinOperator_WHILE);
constexpr bool kHasLayerNorms = kHasFloat32 && (IsOperatorEnabled(BuiltinOperator_MEAN) ||
                                                IsOperatorEnabled(BuiltinOperator_SUM));
constexpr bool kHasSoftplus =
    IsOperatorEnabled(BuiltinOperator_EXP) && IsOperatorEnabled(BuiltinOperator_LOG);
constexpr bool kHasStridedCopies = IsOperatorEnabled(BuiltinOperator_TRANSPOSE);

// A pass that can leave dead nodes removes them itself. They would count as consumers in the next
// pass, and may read a tensor that no longer has a producer.
enum class Cleanup : uint8_t { kNone, kDeadNodes };

[[gnu::noinline]] absl::Status RunRewrite(UseDefIndex& index, RewriteFunction rewrite,
                                          Cleanup cleanup) {
  GraphRewriter rewriter(index);
  index.ConsumeDeadTensorFlag();
  TWITE_TRY(rewrite(rewriter));
  return cleanup == Cleanup::kDeadNodes && index.ConsumeDeadTensorFlag()
             ? EliminateDeadNodes(rewriter)
             : absl::OkStatus();
}

// Adds a pass that runs `kRewrite` on the graphs that have any opcode of `kTriggers`, or on every
// graph if there are no triggers. A selective build without any of them does not link the pass.
template <RewriteFunction kRewrite, Cleanup kCleanup, schema::BuiltinOperator... kTriggers>
void AddPass(Registry& registry, std::string_view name) {
  constexpr bool kAlwaysRuns = sizeof...(kTriggers) == 0;
  if constexpr ((kAlwaysRuns || ... || IsOpcodeEnabled(kTriggers))) {
    const auto run = [](UseDefIndex& index) {
      return (kAlwaysRuns || ... || index.HasOpcode(kTriggers))
                 ? RunRewrite(index, kRewrite, kCleanup)
                 : absl::OkStatus();
    };
    registry.AddPass({name, run});
  }
}

void RegisterFusedOperators(Registry& registry) {
  registry.AddFused(kElementwiseGroup, "ELEMENTWISE_GROUP", ElementwiseGroup::kSpec,
                    Registry::Make<ElementwiseGroup>);
  registry.AddFused(kMeanSquare, "MEAN_SQUARE", MeanSquare::kSpec, Registry::Make<MeanSquare>);
  registry.AddFused(kReadRow, "READ_ROW", RowAccess::kReadSpec, Registry::Make<RowAccess>);
  registry.AddFused(kWriteRow, "WRITE_ROW", RowAccess::kWriteSpec, Registry::Make<RowAccess>);
  if (kHasLayerNorms) {
    registry.AddFused(kLayerNorm, "LAYER_NORM", LayerNorm::kSpec, Registry::Make<LayerNorm>);
  }
  if (kHasSoftplus) RegisterSoftplus(registry);
  if (kHasStridedCopies) {
    registry.AddFused(kStridedCopy, "STRIDED_COPY", {}, Registry::Make<StridedCopy>);
  }
}

}  // namespace

void RegisterPasses(Registry& registry) {
  using enum Cleanup;
  RegisterFusedOperators(registry);
  AddPass<ConvertBatchMatMulToFullyConnected, kNone, BuiltinOperator_BATCH_MATMUL>(
      registry, "convert_batch_matmul");
  if (kHasLoops) AddPass<HoistLoopInvariants, kDeadNodes>(registry, "hoist_loop_invariants");
  AddPass<EliminateDeadNodes, kNone>(registry, "eliminate_dead_nodes");
  AddPass<Canonicalize, kDeadNodes>(registry, "canonicalize");
  if (kHasSoftplus) {
    AddPass<RecognizeSoftplus, kDeadNodes, BuiltinOperator_LOG>(registry, "recognize_softplus");
  }
  if (kHasLayerNorms) {
    AddPass<RecognizeLayerNorms, kDeadNodes, kMeanSquare>(registry, "recognize_layer_norms");
  }
  AddPass<HoistTransposes, kDeadNodes, BuiltinOperator_TRANSPOSE>(registry, "hoist_transposes");
  AddPass<FoldCopies, kDeadNodes, BuiltinOperator_TRANSPOSE>(registry, "fold_copies");
  AddPass<FusePadding, kDeadNodes, BuiltinOperator_PAD>(registry, "fuse_padding");
  AddPass<FuseDilations, kDeadNodes, BuiltinOperator_BATCH_TO_SPACE_ND>(registry, "fuse_dilations");
  if (kHasFloat32) {
    AddPass<MarkDiscontinuousConsumers, kNone, BuiltinOperator_CONV_2D>(
        registry, "mark_discontinuous_consumers");
  }
  AddPass<FuseEpilogues, kDeadNodes>(registry, "fuse_epilogues");
  if (kHasStridedCopies) {
    AddPass<ExpandDepthMultiplier, kNone, BuiltinOperator_CONV_2D,
            BuiltinOperator_DEPTHWISE_CONV_2D>(registry, "expand_depth_multiplier");
  }
  AddPass<FuseElementwise, kNone>(registry, "fuse_elementwise");
  AddPass<EliminateConcatenations, kNone, BuiltinOperator_CONCATENATION, BuiltinOperator_PACK>(
      registry, "eliminate_concatenations");
}

}  // namespace twite
