// Text for people: numbers, tables and messages, the same in every locale.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/common/join.h"

namespace tpu::ctl {

std::string fixed(double value, int decimals);
/// "661 B", "10.8 kB", "6.9 MB".
std::string byte_count(size_t bytes);
/// Quoted, if a shell would need that.
std::string shell_word(const std::string& text);

using Table = std::vector<std::vector<std::string>>;

/// In aligned columns. Names from files cannot steer the terminal, here or in the functions below:
/// control characters are replaced.
std::string table_text(const Table& rows, std::string_view indent = "");
/// To standard output.
void print_table(const Table& rows, std::string_view indent = "");
/// These go to standard error, and any thread may call them.
void print_warning(const std::string& message);
void print_error(const std::string& message);

}  // namespace tpu::ctl
