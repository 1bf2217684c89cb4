#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tpuinfer/tensor.h"

namespace tpu::vision {

/// The bytes in the first character of a text that is not empty, or 0 if it is not valid UTF-8.
size_t utf8_length(std::string_view text);

/// A text file as UTF-8, with no byte-order mark or no-break space, and "\n" for every kind of line
/// end. It may be UTF-8, UTF-16, UTF-32 or Windows-1252. Nothing if it is not text.
std::optional<std::string> decode_text(ByteView bytes);

/// Without the white space around it, no-break and zero-width spaces included.
std::string_view trim(std::string_view text);

/// The value of a text that holds digits and nothing else; INT_MAX if it is larger than that.
std::optional<int> parse_number(std::string_view text);

/// With the ASCII capitals made small, whatever the locale.
std::string lower_case(std::string_view text);

}  // namespace tpu::vision
