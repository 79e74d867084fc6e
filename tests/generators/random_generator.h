#ifndef TWITE_TESTS_GENERATORS_RANDOM_GENERATOR_H_
#define TWITE_TESTS_GENERATORS_RANDOM_GENERATOR_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

#include "absl/types/span.h"

namespace twite::test {

// A random number generator whose sequence is the same with every standard library. If
// `fuzzer_bytes` is not empty, each of its bytes determines the high bits of one of the first
// values.
class RandomGenerator {
 public:
  explicit RandomGenerator(uint64_t seed, absl::Span<const uint8_t> fuzzer_bytes = {})
      : engine_(seed), fuzzer_bytes_(fuzzer_bytes) {}

  // Returns a value in [min, max).
  double UniformReal(double min, double max) {
    double fraction = std::ldexp(static_cast<double>(engine_() >> 11), -53);
    if (!fuzzer_bytes_.empty()) {
      fraction = (fuzzer_bytes_.front() + fraction) / 256;
      fuzzer_bytes_.remove_prefix(1);
    }
    return min + ((max - min) * fraction);
  }

  // Returns a value in [min, max].
  int64_t UniformInt(int64_t min, int64_t max) {
    return std::min(max,
                    min + static_cast<int64_t>(UniformReal(0, static_cast<double>(max - min + 1))));
  }

  // Returns a value in [1, max] whose logarithm is uniformly distributed.
  int64_t LogUniformInt(int64_t max) {
    const double limit = std::log(static_cast<double>(std::max<int64_t>(max, 1) + 1));
    return static_cast<int64_t>(std::exp(UniformReal(0, limit)));
  }

  // Returns true with probability numerator / denominator.
  bool Bernoulli(int64_t numerator, int64_t denominator) {
    return UniformInt(1, denominator) <= numerator;
  }

  template <typename Range>
  auto Pick(const Range& range) {
    return std::begin(range)[UniformInt(0, std::ssize(range) - 1)];
  }
  template <typename T>
  T Pick(std::initializer_list<T> list) {
    return Pick<std::initializer_list<T>>(list);
  }

  template <typename Range>
  void Shuffle(Range& range) {
    for (int64_t i = range.end() - range.begin() - 1; i > 0; --i) {
      std::swap(range.begin()[i], range.begin()[UniformInt(0, i)]);
    }
  }

 private:
  std::mt19937_64 engine_;
  absl::Span<const uint8_t> fuzzer_bytes_;
};

}  // namespace twite::test

#endif  // TWITE_TESTS_GENERATORS_RANDOM_GENERATOR_H_
