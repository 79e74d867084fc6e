// Prints docs/operators.md from the registry.
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "twite/schema/builtin_operator_generated.h"
#include "twite/twite.h"

namespace twite {
namespace {

constexpr std::string_view kIntroduction = R"(# Operators

`tools/dev operators` writes this page from the registry, and the tests check that it is current.

- **Types** are those of the operator's main data input. int8, uint8 and int16 may be quantized.
- **Optimized kernels** are offered each node in the order shown. Every operator also has a
  reference kernel, which runs the nodes that they reject.
)";

// Formats `types` as "a, b" or as "all but c, d", whichever is shorter.
std::string DescribeTypes(TypeSet types) {
  if (types == kAllTypes) return "all";
  const std::string listed = types.ToString();
  const std::string by_exception = absl::StrCat("all but ", kAllTypes - types);
  return by_exception.size() < listed.size() ? by_exception : listed;
}

std::string DescribeKernels(const OperatorEntry& entry) {
  std::vector<std::string_view> names;
  for (const KernelEntry& kernel : entry.kernels) {
    if (std::find(names.begin(), names.end(), kernel.name) == names.end())
      names.push_back(kernel.name);
  }
  return absl::StrJoin(names, ", ");
}

std::string FormatTable(const Registry& registry, bool is_custom) {
  std::map<std::string_view, const OperatorEntry*> by_name;
  for (const OperatorEntry& entry : registry.operators()) {
    const bool is_fused = entry.code > schema::BuiltinOperator_MAX;
    if (!is_fused && is_custom == (entry.code == schema::BuiltinOperator_CUSTOM))
      by_name[entry.name] = &entry;
  }
  std::string table =
      absl::StrCat("\n## ", is_custom ? "Custom" : "Builtin", " operators (", by_name.size(),
                   ")\n\n| Operator | Types | Optimized kernels |\n|---|---|---|\n");
  for (const auto& [name, entry] : by_name) {
    absl::StrAppend(&table, "| `", name, "` | ",
                    entry->spec.inputs.max == 0 ? "no inputs" : DescribeTypes(entry->spec.types),
                    " | ", DescribeKernels(*entry), " |\n");
  }
  return table;
}

}  // namespace
}  // namespace twite

int main() {
  const twite::Registry& registry = *twite::BuiltinRegistry();
  std::cout << twite::kIntroduction << twite::FormatTable(registry, /*is_custom=*/false)
            << twite::FormatTable(registry, /*is_custom=*/true);
}
