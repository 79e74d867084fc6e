#ifndef TWITE_TOOLS_TWITE_REPORTING_PROGRESS_H_
#define TWITE_TOOLS_TWITE_REPORTING_PROGRESS_H_

#include <chrono>
#include <string_view>

namespace twite::cli {

// Shows a progress line on standard error if that is a terminal, and erases it on destruction.
class Progress {
 public:
  explicit Progress(std::string_view activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Updates are rate-limited, so a loop may call this in every iteration.
  void Update(double fraction_done);

 private:
  std::string_view activity_;
  bool is_terminal_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_REPORTING_PROGRESS_H_
