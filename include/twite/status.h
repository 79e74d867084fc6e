// Helpers for absl::Status, the type of every error in Twite.
#ifndef TWITE_STATUS_H_
#define TWITE_STATUS_H_

#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace twite {
namespace internal {

// This is not inlined, so that a check costs its caller only a branch and a call.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status MakeError(absl::StatusCode code, const Parts&... parts) {
  return {code, absl::StrCat(parts...)};
}

// Decays string literals, so that their lengths do not cause separate instantiations.
template <typename T>
using MessagePart = std::conditional_t<std::is_array_v<T>, const char*, T>;

}  // namespace internal

// Returns an error whose message concatenates `parts`: text, numbers, types, shapes and tensors.
template <typename... Parts>
absl::Status Error(absl::StatusCode code, const Parts&... parts) {
  return internal::MakeError<internal::MessagePart<Parts>...>(code, parts...);
}

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return Error(absl::StatusCode::kInvalidArgument, parts...);
}

// Prefixes the message of `status` with `context` and a colon, and keeps its code. An OK status is
// returned unchanged.
template <typename... Parts>
absl::Status AddErrorContext(const absl::Status& status, const Parts&... context) {
  return status.ok() ? status : Error(status.code(), context..., ": ", status.message());
}

}  // namespace twite

// Returns an InvalidArgument error unless `condition` holds. The message should show the values.
#define TWITE_REQUIRE(condition, ...)                                              \
  do {                                                                             \
    if (const bool twite_is_true = static_cast<bool>(condition); !twite_is_true) { \
      return ::twite::Invalid(__VA_ARGS__);                                        \
    }                                                                              \
  } while (false)

// Returns the status of the expression if it is an error.
#define TWITE_TRY(...)                                                   \
  do {                                                                   \
    if (absl::Status twite_status = (__VA_ARGS__); !twite_status.ok()) { \
      return twite_status;                                               \
    }                                                                    \
  } while (false)

// Assigns the value of an absl::StatusOr to `target`, or returns its error.
#define TWITE_ASSIGN(target, ...) \
  TWITE_ASSIGN_VIA(TWITE_JOIN(twite_result_, __LINE__), target, __VA_ARGS__)

#define TWITE_JOIN_TOKENS(a, b) a##b
#define TWITE_JOIN(a, b) TWITE_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TWITE_ASSIGN_VIA(result, target, ...)          \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // TWITE_STATUS_H_
