#ifndef TWITE_EXCLUSIVE_ACCESS_H_
#define TWITE_EXCLUSIVE_ACCESS_H_

#include <atomic>
#include <thread>

#include "twite/status.h"

namespace twite {

// Detects concurrent use of one interpreter. A second thread gets an error and never blocks.
class ExclusiveAccess {
 public:
  // Makes the calling thread the owner until the end of the scope. Scopes of one thread may nest.
  class Scope {
   public:
    explicit Scope(ExclusiveAccess& access) : access_(access) {
      const std::thread::id self = std::this_thread::get_id();
      if (access.owner_.load(std::memory_order_relaxed) == self) return;
      std::thread::id no_owner;
      is_outermost_ = access.owner_.compare_exchange_strong(no_owner, self);
      is_owner_ = is_outermost_;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (is_outermost_) access_.owner_.store({}, std::memory_order_release);
    }

    // Fails if another thread is the owner, in which case the caller must not use the interpreter.
    absl::Status status() const { return is_owner_ ? absl::OkStatus() : MakeError(); }

   private:
    ExclusiveAccess& access_;
    bool is_owner_ = true;
    bool is_outermost_ = false;
  };

  // Fails if another thread is the owner. It suffices for calls that only copy a tensor's elements.
  absl::Status Check() const {
    const std::thread::id owner = owner_.load(std::memory_order_acquire);
    const bool is_available = owner == std::thread::id() || owner == std::this_thread::get_id();
    return is_available ? absl::OkStatus() : MakeError();
  }

 private:
  static absl::Status MakeError() {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "another thread is using this interpreter; create one for each thread");
  }

  std::atomic<std::thread::id> owner_;
};

}  // namespace twite

// Owns `access` until the end of the enclosing scope, or returns an error from the function.
#define TWITE_ACQUIRE_ACCESS(access)                         \
  const ::twite::ExclusiveAccess::Scope twite_scope(access); \
  TWITE_TRY(twite_scope.status())

#endif  // TWITE_EXCLUSIVE_ACCESS_H_
