// Tests StridedCopier on random layouts, many with the short axes that use its shuffle path.
#include "kernels/cpu/copy/strided_copier.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

#include "tests/generators/random_generator.h"
#include "tests/generators/trial.h"
#include "twite/memory.h"

namespace twite::test {
namespace {

using cpu::StridedCopier;

// All sizes, offsets and strides are in elements.
struct Layout {
  StridedCopier::Axes axes;
  int64_t dst_size = 1;
  int64_t src_size = 1;
  int64_t src_offset = 0;
};

Layout GenerateLayout(RandomGenerator& random) {
  Layout layout;
  layout.axes.resize(random.UniformInt(1, 4));
  const int64_t long_axis = random.UniformInt(0, std::ssize(layout.axes) - 1);
  for (int64_t i = 0; i < std::ssize(layout.axes); ++i) {
    const int64_t length = i == long_axis ? random.UniformInt(1, random.Pick({40, 300, 3000}))
                                          : random.LogUniformInt(8);
    layout.axes[i] = {length,
                      layout.dst_size + (random.Bernoulli(1, 3) ? random.UniformInt(1, 3) : 0)};
    layout.dst_size += (length - 1) * layout.axes[i].dst_stride;
  }
  std::vector<int> order(layout.axes.size());
  std::iota(order.begin(), order.end(), 0);
  if (random.Bernoulli(1, 2)) random.Shuffle(order);
  for (const int i : order) {
    cpu::CopyAxis& axis = layout.axes[i];
    axis.src_stride = layout.src_size * random.Pick({1, 1, 1, 1, 2, 0, -1});
    const int64_t extent = (axis.length - 1) * std::abs(axis.src_stride);
    layout.src_size += extent;
    if (axis.src_stride < 0) layout.src_offset += extent;
  }
  return layout;
}

void CopyReference(absl::Span<const cpu::CopyAxis> axes, int64_t element_size, const std::byte* src,
                   std::byte* dst) {
  if (axes.empty()) {
    std::memcpy(dst, src, element_size);
    return;
  }
  for (int64_t i = 0; i < axes.back().length; ++i) {
    CopyReference(axes.first(axes.size() - 1), element_size,
                  src + (i * axes.back().src_stride * element_size),
                  dst + (i * axes.back().dst_stride * element_size));
  }
}

std::vector<std::byte> GenerateRandomBytes(int64_t size, uint32_t state) {
  std::vector<std::byte> bytes(size + Memory::kPadding);
  for (std::byte& byte : bytes) {
    state = (state * 1664525) + 1013904223;
    byte = static_cast<std::byte>(state >> 24);
  }
  return bytes;
}

TEST(StridedCopierTest, WritesEachElementAndNothingElse) {
  uint64_t seed = uint64_t{1000} * GTEST_FLAG_GET(random_seed);
  for (const int64_t target : ScopedTarget::GetSupportedTargets()) {
    const ScopedTarget scope(target);
    for (int trial = 0; trial < 300; ++trial) {
      RandomGenerator random(++seed);
      const Layout layout = GenerateLayout(random);
      const int64_t element_size = random.Pick({1, 1, 2, 4, 4, 8, 16});
      const std::vector<std::byte> source = GenerateRandomBytes(layout.src_size * element_size, 1);
      const std::byte* src = source.data() + (layout.src_offset * element_size);
      std::vector<std::byte> expected = GenerateRandomBytes(layout.dst_size * element_size, 2);
      std::vector<std::byte> actual = expected;
      CopyReference(layout.axes, element_size, src, expected.data());

      // The second range is copied first, so that a write past the end of the first range is
      // detected.
      const StridedCopier copier(layout.axes, element_size);
      const int64_t split = random.UniformInt(0, copier.outer_length() - 1);
      copier.Run(src, actual.data(), split, copier.outer_length());
      copier.Run(src, actual.data(), 0, split);
      ASSERT_EQ(std::memcmp(actual.data(), expected.data(), actual.size()), 0) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace twite::test
