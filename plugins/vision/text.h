#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tpu::vision {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr std::string_view kNoBreakSpace = "\u00A0";

/// The bytes in the first character of a text that is not empty, or 0 if it is not valid UTF-8.
size_t utf8_length(std::string_view text);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Without the white space around it, no-break and zero-width spaces included.
std::string_view trim(std::string_view text);

/// Takes the text up to the first of the separators, and that separator.
std::string_view take_until(std::string_view& text, std::string_view separators);
/// The trimmed pieces between the separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// A finite decimal number that is the whole text.
std::optional<double> parse_real(std::string_view text);
/// The value of a text that holds digits and nothing else; INT_MAX if it is larger than that.
std::optional<int> parse_number(std::string_view text);

/// With the ASCII capitals made small, whatever the locale.
std::string lower_case(std::string_view text);

}  // namespace tpu::vision
