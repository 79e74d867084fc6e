#include "bindings/python/gil.h"

#include <chrono>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace twite::python {

// Before version 3.14, CPython calls pthread_exit in a thread that requests the GIL during
// finalization. With glibc that unwinds the stack, which is fatal at a noexcept function or a
// catch-all, and would release Python objects without the GIL. So the first cleanup blocks until
// the process exits, as later versions of CPython do.
void ReacquireGil(PyThreadState* thread_state) {
  absl::Cleanup block_thread = [] {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  };
  PyEval_RestoreThread(thread_state);
  std::move(block_thread).Cancel();
}

}  // namespace twite::python
