#pragma once

#include <sys/ioctl.h>

#include <algorithm>
#include <iomanip>
#include <string>

#include "app/drone-feed/base/files.h"
#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/loop.h"

namespace tpu::feed {

/// One line on standard error that is written over, if that is a terminal.
class ProgressBar {
 public:
  /// `length` is that of the video, or zero if it is not known.
  explicit ProgressBar(Nanoseconds length) : length_(length) {}
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { write_over(""); }

  void show(uint64_t frames, Nanoseconds position) const {
    constexpr int kCells = 24;
    const double seconds = std::chrono::duration<double>(uptime() - began_).count();
    std::string line =
        concat("frame ", frames, "  ", std::fixed, std::setprecision(1), frames / seconds, " fps");
    if (length_.count() > 0) {
      const double done = std::clamp(1.0 * position.count() / length_.count(), 0.0, 1.0);
      const int filled = static_cast<int>(done * kCells);
      line = concat('[', std::string(filled, '#'), std::string(kCells - filled, '-'), "] ",
                    static_cast<int>(done * 100), "%  ", line);
      if (done > 0) line += "  " + clock_text(from_seconds(seconds / done - seconds)) + " left";
    }
    write_over(line);
  }

 private:
  // The cursor is left at the start, so that a warning takes the bar's place.
  static void write_over(const std::string& line) {
    winsize terminal{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0) return;
    const size_t columns = terminal.ws_col ? terminal.ws_col - 1U : line.size();
    write_whole(STDERR_FILENO, line.substr(0, columns) + "\x1b[K\r");
  }

  Nanoseconds length_, began_ = uptime();
};

}  // namespace tpu::feed
