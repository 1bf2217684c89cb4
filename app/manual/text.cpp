#include "app/manual/text.h"

#include <algorithm>
#include <sstream>

#include "tpuinfer/error.h"

namespace tpu::manual {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

bool has_capital(const std::string& text) {
  return std::any_of(text.begin(), text.end(), [](char c) { return c >= 'A' && c <= 'Z'; });
}

std::string replace_letters(const std::string& text, const std::map<char, std::string>& with) {
  std::string replaced;
  for (const char c : text) replaced += with.contains(c) ? with.at(c) : std::string(1, c);
  return replaced;
}

std::string shell_quoted(const std::string& text) {
  return '\'' + replace_letters(text, {{'\'', "'\\''"}}) + '\'';
}

std::string fill(std::string text, const Parts& parts) {
  for (const auto& [name, part] : parts) {
    const std::string place = '@' + name + '@';
    const size_t size = part.size() - (part.ends_with('\n') ? 1 : 0);
    size_t at = text.find(place);
    if (at == std::string::npos) fail(ErrorCode::kInvalidArgument, "the template lacks ", place);
    for (; at != std::string::npos; at = text.find(place, at + size)) {
      text.replace(at, place.size(), part, 0, size);
    }
  }
  return text;
}

}  // namespace tpu::manual
