#include "tools/twite/reporting/progress.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string_view>

namespace twite::cli {
namespace {

constexpr std::chrono::milliseconds kInterval(200);
constexpr std::string_view kClearLine = "\r\x1B[K";

}  // namespace

Progress::Progress(std::string_view activity)
    : activity_(activity),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      next_update_(std::chrono::steady_clock::now() + kInterval) {}

Progress::~Progress() {
  if (is_shown_) std::cerr << kClearLine;
}

void Progress::Update(double fraction_done) {
  if (!is_terminal_ || std::chrono::steady_clock::now() < next_update_) return;
  next_update_ = std::chrono::steady_clock::now() + kInterval;
  is_shown_ = true;
  std::cerr << kClearLine << activity_ << ": "
            << static_cast<int>(100 * std::clamp(fraction_done, 0.0, 1.0)) << '%';
}

}  // namespace twite::cli
