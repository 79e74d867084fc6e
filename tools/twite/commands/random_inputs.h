#ifndef TWITE_TOOLS_TWITE_COMMANDS_RANDOM_INPUTS_H_
#define TWITE_TOOLS_TWITE_COMMANDS_RANDOM_INPUTS_H_

#include <cstdint>
#include <random>
#include <vector>

#include "absl/status/status.h"
#include "twite/model.h"
#include "twite/tensor.h"

namespace twite::cli {

// Generates valid random inputs for a subgraph. A seed gives the same values on every platform.
class RandomInputs {
 public:
  RandomInputs(const SubgraphInfo& subgraph, uint64_t seed);

  absl::Status Fill(Tensor& input);
  // Fills `input` with numbers from `low` to `high`. For a quantized input these are quantized
  // values.
  absl::Status FillInRange(double low, double high, Tensor& input);

 private:
  absl::Status FillIntegers(Tensor& input);
  absl::Status FillStrings(Tensor& input);
  // These two functions avoid the standard distributions, whose results differ between libraries.
  int64_t DrawInteger(int64_t min, int64_t max);
  float DrawUniform();

  // For each tensor, this is the row count of the smallest table that it indexes, or INT64_MAX.
  std::vector<int64_t> index_limits_;
  std::mt19937_64 engine_;
};

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_COMMANDS_RANDOM_INPUTS_H_
