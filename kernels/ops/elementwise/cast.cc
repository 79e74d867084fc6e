// CAST ignores quantization parameters. Integer conversions wrap around. Conversions from floating
// point to integer truncate and saturate, and NaN becomes 0. A complex number converts to its real
// part.
//
// Elements pass through one of three 64-bit types, each of which represents its source types
// exactly. The code size is therefore linear in the number of types instead of quadratic.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/common/checks.h"
#include "kernels/common/elements.h"
#include "kernels/common/float_view.h"
#include "kernels/ops/elementwise/elementwise_operator.h"
#include "kernels/ops/elementwise/register.h"

namespace twite {
namespace {

constexpr TypeSet kStorageTypes = kNumberTypes | kFloat8Types | kComplexTypes | DataType::kBool;

template <typename T>
constexpr bool kIsComplex = kComplexTypes.contains(kDataTypeOf<T>);

template <typename T>
auto WidenValue(T value) {
  if constexpr (kIsComplex<T>) {
    return static_cast<double>(value.real());
  } else if constexpr (kIsSmallFloat<T> || std::is_same_v<T, float>) {
    return static_cast<double>(static_cast<float>(value));
  } else if constexpr (sizeof(T) < sizeof(int64_t)) {
    return static_cast<int64_t>(value);
  } else {
    return value;
  }
}

template <typename T, typename Wide>
T NarrowValue(Wide value) {
  if constexpr (kIsComplex<T>) {
    return T(static_cast<typename T::value_type>(value));
  } else if constexpr (kIsSmallFloat<T>) {
    return T(static_cast<float>(value));
  } else if constexpr (std::is_same_v<Wide, double> && kIntegerTypes.contains(kDataTypeOf<T>)) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<T>(value);
  } else {
    return static_cast<T>(value);
  }
}

// Saturates floating-point `values`, or wraps integer `values`, to the range of the sub-byte
// `type`.
template <typename Wide>
void NarrowToSubByte(DataType type, absl::Span<Wide> values) {
  const auto [min, max] = GetIntegerRange(type);
  for (Wide& value : values) {
    if constexpr (std::is_same_v<Wide, double>) {
      value = std::clamp(value, static_cast<double>(min), static_cast<double>(max));
    } else {
      const auto above_min =
          static_cast<int64_t>((static_cast<uint64_t>(value) - min) & (max - min));
      value = static_cast<Wide>(min + above_min);
    }
  }
}

template <typename Wide>
absl::Status StoreNarrowed(absl::Span<Wide> values, DataType type, void* dst, int64_t start) {
  if (kSubByteTypes.contains(type)) NarrowToSubByte(type, values);
  return Dispatch<kStorageTypes>(StorageType(type), [&]<typename T>() {
    std::transform(values.begin(), values.end(), static_cast<T*>(dst) + start,
                   [](Wide value) { return NarrowValue<T>(value); });
  });
}

absl::Status ConvertElements(DataType src_type, const void* src, DataType dst_type, void* dst,
                             int64_t count) {
  return Dispatch<kStorageTypes>(StorageType(src_type), [&]<typename T>() {
    std::array<decltype(WidenValue(T())), 256> tile;
    for (int64_t start = 0; start < count; start += std::ssize(tile)) {
      const auto values = absl::MakeSpan(tile).subspan(0, count - start);
      const T* src_tile = static_cast<const T*>(src) + start;
      std::transform(src_tile, src_tile + values.size(), values.begin(),
                     [](T value) { return WidenValue(value); });
      TWITE_TRY(StoreNarrowed(values, dst_type, dst, start));
    }
    return absl::OkStatus();
  });
}

DataType GetComponentType(const Tensor& complex) {
  return complex.type() == DataType::kComplex64 ? DataType::kFloat32 : DataType::kFloat64;
}

class Cast final : public ElementwiseOperator {
 public:
  static constexpr OperatorSpec kSpec = {.types = kStorageTypes | kSubByteTypes};

 private:
  absl::StatusOr<DataType> Prepare(const Node& node) override {
    TWITE_TRY(RequireType(node.output(), kSpec.types, "the output"));
    return node.output().type();
  }

  absl::Status Compute(const StridedLoop& /*loop*/, Inputs inputs, Tensor& output) const override {
    const Tensor& input = *inputs[0];
    if (input.type() == output.type()) {
      CopyElements(input, 0, output, 0, output.size());
      return absl::OkStatus();
    }
    if (kComplexTypes.contains(input.type()) && kComplexTypes.contains(output.type())) {
      return ConvertElements(GetComponentType(input), input.data(), GetComponentType(output),
                             output.data(), 2 * output.size());
    }
    return ConvertElements(input.type(), input.data(), output.type(), output.data(), output.size());
  }
};

}  // namespace

void RegisterCast(Registry& registry) { registry.Add<Cast>(schema::BuiltinOperator_CAST); }

}  // namespace twite
