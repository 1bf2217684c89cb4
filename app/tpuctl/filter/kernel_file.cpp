#include <algorithm>
#include <cmath>
#include <sstream>

#include "app/tpuctl/filter/kernel.h"
#include "plugins/vision/labels/encoding.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::ctl {
namespace {

constexpr double kLargestWeight = 1e9;

struct Row {
  int line = 0;
  std::vector<std::string> cells;
};

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  const std::vector<std::string_view> pieces = vision::split(text, separators);
  return {pieces.begin(), pieces.end()};
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A comma is a decimal mark when it is in quotes, or when something else separates the cells and
/// it is the only one in its cell, between digits.
std::vector<std::string> cells_of(std::string line) {
  bool quoted = false;
  for (char& c : line) {
    quoted ^= c == '"';
    if (quoted && c == ',') c = '.';
  }
  const std::vector<std::string> pieces = split(line, " \t;|");
  const auto decimal = [](const std::string& piece) {
    const size_t comma = piece.find(',');
    return comma == std::string::npos ||
           (comma > 0 && comma == piece.rfind(',') && is_digit(piece[comma - 1]) &&
            is_digit(piece[comma + 1]) && piece.find('.') == std::string::npos);
  };
  if (pieces.size() > 1 && std::all_of(pieces.begin(), pieces.end(), decimal)) {
    std::replace(line.begin(), line.end(), ',', '.');
  }
  return split(line, " \t;|,\"'");
}

/// Where a line's comment begins. A spreadsheet's #N/A or #DIV/0! is a bad cell, and no comment.
size_t comment_start(const std::string& line) {
  size_t hash = line.find('#');
  if (hash != std::string::npos) {
    const std::string word = line.substr(hash, line.find_first_of(" \t,;\"", hash) - hash);
    if (word == "#N/A" || word.ends_with('!') || word.ends_with('?')) hash = std::string::npos;
  }
  return std::min({hash, line.find("//"), line.find("```"), line.size()});
}

/// In a bracketed matrix rows end with "]" or ";", and NumPy wraps a long one over several lines.
std::vector<Row> rows_of(const std::string& text) {
  std::vector<Row> rows;
  Row open;
  const auto close = [&] {
    if (!open.cells.empty()) rows.push_back(open);
    open.cells.clear();
  };
  std::istringstream lines(text);
  int depth = 0;
  for (std::string line; std::getline(lines, line);) {
    ++open.line;
    line.erase(comment_start(line));
    if (depth == 0 && line.find('[') == std::string::npos) {
      open.cells = cells_of(line);
    } else {
      std::string inside;
      for (const char c : line + '\n') {
        const bool row_ends = c == ']' || c == ';';
        if (depth > 0 && c != '[' && !row_ends) inside += c;
        depth = std::max(0, depth + (c == '[') - (c == ']'));
        if (!row_ends && c != '\n') continue;
        for (const std::string& cell : split(inside, " \t\n,")) open.cells.push_back(cell);
        inside.clear();
        if (row_ends) close();
      }
    }
    if (depth < 2) close();
  }
  close();
  return rows;
}

/// A number, or a fraction such as 1/9.
std::optional<double> value_of(std::string_view cell) {
  const size_t slash = cell.find('/');
  const std::optional<double> above = vision::parse_real(cell.substr(0, slash));
  const std::optional<double> below =
      slash == std::string::npos ? 1 : vision::parse_real(cell.substr(slash + 1));
  if (!above || !below || !(std::abs(*above / *below) <= kLargestWeight)) return std::nullopt;
  return *above / *below;
}

/// Whether it was meant as a number, even if it is no usable one.
bool looks_numeric(std::string_view cell) {
  const std::string word = vision::lower_case(cell.substr(cell.starts_with('-')));
  return word == "nan" || word == "inf" || word.starts_with('#') ||
         word.find_first_not_of("0123456789+-./e") == std::string::npos;
}

/// A title or a header begins with a word and, unlike a row with a slip in it, is mostly words.
bool is_heading(const Row& row) {
  const size_t numbers = std::count_if(row.cells.begin(), row.cells.end(), looks_numeric);
  return !looks_numeric(row.cells[0]) && 2 * numbers <= row.cells.size();
}

}  // namespace

Kernel parse_kernel(ByteView file, const std::string& source) {
  const auto refuse = [&](const auto&... parts) {
    fail(ErrorCode::kInvalidArgument, "the kernel ", source, parts...);
  };
  const std::optional<vision::DecodedText> decoded = vision::decode_text(file);
  if (!decoded) refuse(" is not text; write a row of numbers on each line");
  std::string text = vision::replace_all(decoded->utf8, vision::kNoBreakSpace, " ");
  // Typeset pages have a minus sign or a dash.
  for (const char* minus : {"\u2212", "\u2013"}) text = vision::replace_all(text, minus, "-");

  std::vector<Row> rows = rows_of(text);
  rows.erase(rows.begin(), std::find_if_not(rows.begin(), rows.end(), is_heading));
  if (rows.empty()) refuse(" holds no numbers; write a row of them on each line");
  const size_t width = rows[0].cells.size();
  if (std::max(width, rows.size()) > kMaxKernelSide) {
    refuse(" is ", width, "x", rows.size(), ", past the limit of ", kMaxKernelSide, " each way");
  }

  Kernel kernel{static_cast<int>(width), static_cast<int>(rows.size())};
  for (const Row& row : rows) {
    for (const std::string& cell : row.cells) {
      const std::optional<double> value = value_of(cell);
      if (!value) {
        refuse(", line ", row.line, ": '", cell.substr(0, 40),
               "' is not a weight such as -1, 0.25 or 1/9; begin a comment with #");
      }
      kernel.weights.push_back(*value);
    }
    if (row.cells.size() != width) {
      refuse(", line ", row.line, ": this row has ", row.cells.size(), " numbers, but line ",
             rows[0].line, " has ", width, "; all rows need as many");
    }
  }
  return kernel;
}

}  // namespace tpu::ctl
