#include "tools/twite/commands/expected_output_settings.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/twite/formats/files.h"
#include "tools/twite/formats/npy.h"
#include "tools/twite/formats/zip.h"
#include "twite/scalar.h"

namespace twite::cli {
namespace {

// Reads `count` non-negative numbers from the array `name`, and broadcasts a single value. The
// result is empty if there is no such array.
absl::StatusOr<std::vector<double>> ReadNumbers(const std::string& path, const Runner& runner,
                                                std::string_view name, int64_t count) {
  const std::string file = absl::StrCat(name, ".npy");
  TWITE_ASSIGN(const std::vector<ZipEntry> entries, ListZip(path));
  std::vector<double> numbers;
  if (std::ranges::count(entries, file, &ZipEntry::name) == 0 ||
      std::ranges::count(runner.input_names(), name) > 0 ||
      std::ranges::count(runner.output_names(), name) > 0) {
    return numbers;
  }
  TWITE_ASSIGN(const std::string bytes, ReadFromZip(path, file));
  TWITE_ASSIGN(const Tensor array, WithErrorContext(file, DecodeNpy(bytes)));
  TWITE_REQUIRE(array.size() == 1 || array.size() == count, "'", name, "' has ", array.size(),
                " values, but should have ", count);
  for (int64_t i = 0; i < count; ++i) {
    const Scalar value = Scalar::Load(array.type(), array.data(), i % array.size());
    TWITE_ASSIGN(numbers.emplace_back(), WithErrorContext(file, value.To<double>()));
    TWITE_REQUIRE(numbers.back() >= 0, "'", name, "' holds ", numbers.back(), ", not 0 or more");
  }
  return numbers;
}

}  // namespace

absl::StatusOr<ExpectedOutputSettings> ExpectedOutputSettings::Read(const std::string& path,
                                                                    const Runner& runner) {
  ExpectedOutputSettings settings;
  TWITE_ASSIGN(const std::vector<double> steps, ReadNumbers(path, runner, "steps", 1));
  for (const double runs : steps) {
    TWITE_REQUIRE(runs >= 1 && runs <= INT32_MAX && runs == std::floor(runs), "'steps' is ", runs,
                  ", but must be a positive 32-bit integer");
    settings.runs = static_cast<int>(runs);
  }
  const int64_t output_count = std::ssize(runner.outputs());
  TWITE_ASSIGN(const std::vector<double> absolute, ReadNumbers(path, runner, "atol", output_count));
  TWITE_ASSIGN(const std::vector<double> relative, ReadNumbers(path, runner, "rtol", output_count));
  for (size_t i = 0; i < std::max(absolute.size(), relative.size()); ++i) {
    settings.tolerances.push_back(
        {absolute.empty() ? 0 : absolute[i], relative.empty() ? 0 : relative[i]});
  }
  return settings;
}

}  // namespace twite::cli
