#ifndef TWITE_TOOLS_TWITE_COMMANDS_DIFFERENCE_H_
#define TWITE_TOOLS_TWITE_COMMANDS_DIFFERENCE_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "twite/tensor.h"

namespace twite::cli {

// The largest difference between the dequantized values of two tensors.
struct Difference {
  // Fails if the shapes of `actual` and `expected` differ, or if only one of them holds strings.
  static absl::StatusOr<Difference> Compute(const Tensor& actual, const Tensor& expected);

  // A difference of one quantization step always passes, however small the tensor's values are.
  bool IsWithin(double tolerance) const { return is_one_step || relative <= tolerance; }

  // This is `absolute` divided by the largest expected magnitude. It is infinite if only one of the
  // values is finite, or if integers, bools or strings differ.
  double relative = 0;
  double absolute = 0;
  int64_t element = 0;
  double actual = 0;
  double expected = 0;
  bool is_one_step = false;
  // This is the fraction of the elements that differ. It is set for integers, bools and strings.
  std::optional<double> mismatch_fraction;
};

// A per-element tolerance, as in numpy.isclose.
struct Tolerance {
  // Fails with the first element of `actual` that is outside the tolerance. The shapes must be
  // equal. If both tensors are quantized, their quantized values are compared.
  absl::Status Check(const Tensor& actual, const Tensor& expected) const;

  double absolute = 0;
  double relative = 0;
};

// Returns the index of the first NaN in `tensor`, if there is one.
std::optional<int64_t> FindNan(const Tensor& tensor);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_DIFFERENCE_H_
