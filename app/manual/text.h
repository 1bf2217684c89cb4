#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/common/join.h"

namespace tpu::manual {

std::vector<std::string> split(const std::string& text, char separator);
bool has_capital(const std::string& text);
/// Each of the letters that `with` names becomes its text.
std::string replace_letters(const std::string& text, const std::map<char, std::string>& with);
/// As one word, in bash, zsh or fish.
std::string shell_quoted(const std::string& text);

using Parts = std::map<std::string, std::string>;

/// Puts each part where the text has @NAME@, less its last line end. Throws Error if a part has no
/// place, so that nothing new is left out of a page.
std::string fill(std::string text, const Parts& parts);

}  // namespace tpu::manual
