// Everything that drone-feed prints goes through here, which keeps passwords out of it.
#pragma once

#include <string>
#include <string_view>

#include "tpuinfer/error.h"

namespace tpu::feed {

/// The text with the password and the secret query values of each URL in it masked.
std::string redact(std::string_view text);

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
