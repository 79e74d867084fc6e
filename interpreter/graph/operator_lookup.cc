#include "interpreter/graph/operator_lookup.h"

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {
namespace {

enum OperatorKind { kFlex, kEdgeTpu, kCustom, kBuiltin, kOperatorKindCount };

struct Diagnostic {
  std::string_view kind;
  std::string_view remedy;
};

constexpr std::array<Diagnostic, kOperatorKindCount> kDiagnostics = {{
    {"TensorFlow (Flex) operators",
     "convert the model again without SELECT_TF_OPS, using builtin operators in their place"},
    {"Edge TPU operators", "use the model as it was before edgetpu_compiler compiled it"},
    {"custom operators", "add them with Registry::AddCustom"},
    {"builtin operators", "convert the model again without them, or add them with Registry::Add"},
}};

OperatorKind GetOperatorKind(const OperatorInfo& op) {
  if (op.code != schema::BuiltinOperator_CUSTOM) return kBuiltin;
  if (op.name.starts_with("Flex")) return kFlex;
  return op.name.starts_with("edgetpu-") ? kEdgeTpu : kCustom;
}

}  // namespace

std::string FormatNodeName(int node, int subgraph) {
  return absl::StrCat("node ", node, subgraph == 0 ? "" : absl::StrCat(" of subgraph ", subgraph));
}

absl::Status MakeMissingOperatorsError(const Registry& registry, const Model& model) {
  std::array<std::set<std::string>, kOperatorKindCount> missing;
  for (const SubgraphInfo& subgraph : model.subgraphs()) {
    for (const OperatorInfo& op : subgraph.operators) {
      if (registry.Find(op) == nullptr) missing[GetOperatorKind(op)].insert(GetOperatorName(op));
    }
  }
  std::vector<std::string> clauses;
  for (int kind = 0; kind < kOperatorKindCount; ++kind) {
    if (missing[kind].empty()) continue;
    clauses.push_back(absl::StrCat("the ", kDiagnostics[kind].kind, " ",
                                   absl::StrJoin(missing[kind], ", "), " (",
                                   kDiagnostics[kind].remedy, ")"));
  }
  if (kIsSelectiveBuild) {
    clauses.emplace_back("this library is a selective build, so add the model to TWITE_MODELS");
  }
  return Error(absl::StatusCode::kUnimplemented,
               "the model needs unsupported operators: ", absl::StrJoin(clauses, "; "));
}

}  // namespace twite
