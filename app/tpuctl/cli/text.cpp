#include "app/tpuctl/cli/text.h"

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

std::string printable(std::string text) {
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7F; };
  std::replace_if(text.begin(), text.end(), is_control, '?');
  return text;
}

/// Characters, where UTF-8's continuation bytes take no room.
size_t columns(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

std::string fixed(double value, int decimals) {
  return concat(std::fixed, std::setprecision(decimals), value);
}

std::string byte_count(size_t bytes) {
  if (bytes < 1000) return concat(bytes, " B");
  const auto size = static_cast<double>(bytes);
  return size < 999'950 ? fixed(size / 1e3, 1) + " kB" : fixed(size / 1e6, 1) + " MB";
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("/._-+=:,").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::string table_text(const Table& rows, std::string_view indent) {
  // A row's last cell is never padded, so it does not widen its column.
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], columns(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      line += printable(row[i]);
      if (i + 1 < row.size()) line.append(widths[i] - columns(row[i]) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

void print_table(const Table& rows, std::string_view indent) {
  std::cout << table_text(rows, indent);
}

void print_warning(const std::string& message) { print_error("warning: " + message); }

void print_error(const std::string& message) {
  std::cerr << "tpuctl: " + printable(message) + '\n';
}

}  // namespace tpu::ctl
