#include "kernels/ops/fused/row_access.h"

#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"

namespace twite {

absl::Status RowAccess::Run(Node& node) {
  const int64_t row = GetIntegerAt(node.input(1), 0);
  TWITE_REQUIRE(row >= 0 && row < row_count, "index ", row,
                " is out of range for a sequence of length ", row_count);
  if (node.code() == kReadRow) {
    CopyElements(node.input(0), row * node.output().size(), node.output(), 0, node.output().size());
  } else {
    CopyElements(node.input(2), 0, node.state(0), row * node.input(2).size(), node.input(2).size());
  }
  return absl::OkStatus();
}

}  // namespace twite
