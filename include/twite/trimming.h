// Tells which operators this build of the library has: all of them, unless TWITE_MODELS makes it a
// selective build. The compiler removes code that a false test with a constant argument guards.
#ifndef TWITE_TRIMMING_H_
#define TWITE_TRIMMING_H_

#include <cstdint>
#include <string_view>

#ifdef TWITE_TRIMMED
// cmake/Trim.cmake generates this header.
#include "twite_trimmed.h"
#else
namespace twite {

inline constexpr bool kIsSelectiveBuild = false;

[[gnu::always_inline]] constexpr bool IsOperatorEnabled(int32_t /*builtin_code*/) { return true; }
[[gnu::always_inline]] constexpr bool IsOperatorEnabled(std::string_view /*custom_name*/) {
  return true;
}

}  // namespace twite
#endif

#endif  // TWITE_TRIMMING_H_
