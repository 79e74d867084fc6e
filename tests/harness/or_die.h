// OrDie() aborts on an error. It is for bugs in a test itself, where no status can be returned.
#ifndef TWITE_TESTS_HARNESS_OR_DIE_H_
#define TWITE_TESTS_HARNESS_OR_DIE_H_

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "twite/status.h"

namespace twite::test {

inline void OrDie(const absl::Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "twite::test: %s\n", std::string(status.message()).c_str());
  std::abort();
}

template <typename T>
T OrDie(absl::StatusOr<T> result) {
  OrDie(result.status());
  return *std::move(result);
}

}  // namespace twite::test

#endif  // TWITE_TESTS_HARNESS_OR_DIE_H_
