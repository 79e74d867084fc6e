#ifndef TWITE_BINDINGS_C_REPORTER_H_
#define TWITE_BINDINGS_C_REPORTER_H_

#include <cstdarg>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

#include "twite/c/c_api.h"
#include "twite/status.h"

namespace twite::c {

// Returns `name` as a C string. It must be null-terminated, as all names in a model are.
inline const char* ToCString(std::string_view name) { return name.empty() ? "" : name.data(); }

// Converts absl::Status to TfLiteStatus, and passes error messages to the caller's callback.
struct ErrorReporter {
  TfLiteStatus Check(const absl::Status& status) const {
    return status.ok() ? kTfLiteOk : Report(status);
  }

  // Returns the value of `result`, or reports its error and returns T().
  template <typename T>
  T GetValueOrReport(absl::StatusOr<T> result) const {
    return Check(result.status()) == kTfLiteOk ? *std::move(result) : T();
  }

  [[gnu::cold, gnu::noinline]] TfLiteStatus Report(const absl::Status& status) const {
    const std::string message(status.message());
    if (callback == nullptr) {
      std::fprintf(stderr, "ERROR: %s\n", message.c_str());
    } else {
      InvokeCallback("%s", message.c_str());
    }
    if (absl::IsCancelled(status) || absl::IsDeadlineExceeded(status)) return kTfLiteCancelled;
    return absl::IsUnimplemented(status) ? kTfLiteUnresolvedOps : kTfLiteError;
  }

  // Only a variadic function can create a va_list.
  // NOLINTNEXTLINE(modernize-avoid-variadic-functions)
  void InvokeCallback(const char* format, ...) const {
    va_list arguments;
    va_start(arguments, format);
    callback(user_data, format, arguments);
    va_end(arguments);
  }

  TwiteErrorReporter callback = nullptr;
  void* user_data = nullptr;
};

}  // namespace twite::c

#endif  // TWITE_BINDINGS_C_REPORTER_H_
