// Everything that drone-feed prints goes through here, which keeps passwords and control characters
// out of it.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "tpuinfer/error.h"

namespace tpu::feed {

/// The text with the password and the secret query values of each URL in it masked.
std::string redact(std::string_view text);
/// Valid UTF-8 on one line, in which a control character is spelt out, as in "\x1b".
std::string printable(std::string_view text);
/// As "4:05", or "1:04:05".
std::string clock_text(std::chrono::duration<double> time);

/// From now on a thread does the writing, so nothing waits for a reader that has stalled. That
/// includes GLib's own warnings.
void log_in_background();
/// From now on every line goes to standard error.
void keep_log_off_standard_output();
/// Waits for that thread, for as long as it makes headway.
void flush_log();

/// Each prints one line.
void print_line(std::string_view text);
void print_error(std::string_view text);
/// A warning that was printed in the last half minute is not repeated.
void print_warning(const std::string& text);

template <class... Parts>
void say(const Parts&... parts) {
  print_line(concat(parts...));
}

template <class... Parts>
void warn(const Parts&... parts) {
  print_warning(concat(parts...));
}

}  // namespace tpu::feed
