#ifndef TWITE_CUSTOM_OPTIONS_H_
#define TWITE_CUSTOM_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "twite/operator.h"

namespace twite {

// The options of a custom operator that stores them as a FlexBuffers map. Each getter fails if the
// value of `name` has the wrong type, or if `name` is absent and there is no `fallback`.
class CustomOptions {
 public:
  // Fails unless the options are empty or a well-formed map.
  static absl::StatusOr<CustomOptions> Of(const Node& node);
  static absl::StatusOr<CustomOptions> Parse(absl::Span<const uint8_t> stored);

  bool Contains(const char* name) const;
  absl::StatusOr<double> Real(const char* name, std::optional<double> fallback = {}) const;
  // Returns an integer that fits in 32 bits and is at least `min`.
  absl::StatusOr<int32_t> Integer(const char* name, int32_t min,
                                  std::optional<int32_t> fallback = {}) const;
  // The result is valid for the lifetime of this object.
  absl::StatusOr<std::string_view> Text(const char* name) const;
  // Returns false if `name` is absent.
  absl::StatusOr<bool> Flag(const char* name) const;
  // Returns an empty vector if `name` is absent.
  absl::StatusOr<std::vector<float>> Reals(const char* name) const;

 private:
  // The options are copied because a model need not align them. The copy is empty or ends with an
  // extra zero byte.
  std::vector<uint8_t> bytes_;
};

}  // namespace twite

#endif  // TWITE_CUSTOM_OPTIONS_H_
