#include "plugins/vision/labels/label_file.h"

#include <algorithm>
#include <set>

#include "plugins/vision/labels/encoding.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

using Lines = std::vector<std::string_view>;

Lines split_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    if (lines.size() == size_t{4} * kMaxClasses) {
      fail(ErrorCode::kInvalidArgument, "it has too many lines; the limit is ", kMaxClasses,
           " classes");
    }
    lines.push_back(trim(take_until(text, "\n")));
  }
  return lines;
}

/// A '#' with a word straight after it may be a name, as in "#1".
bool is_comment(std::string_view line) {
  return line == "#" || line.starts_with("# ") || line.starts_with("##");
}

/// Spreadsheets put quotes around a name that has a comma, and double the quotes within it.
std::string unquote(std::string_view name) {
  if (name.size() < 2 || name.front() != name.back() || (name[0] != '"' && name[0] != '\'')) {
    return std::string(name);
  }
  return replace_all(name.substr(1, name.size() - 2), std::string(2, name[0]), name.substr(0, 1));
}

struct IndexedLine {
  int class_id = 0;
  std::string_view name;
};

/// "0 name", "0: name", "0,name", "0. name", "0 - name" and their like.
std::optional<IndexedLine> parse_indexed(std::string_view line) {
  const bool quoted = line.starts_with('"');
  if (quoted) line.remove_prefix(1);
  const size_t digits = std::min(line.find_first_not_of("0123456789"), line.size());
  const std::optional<int> class_id = parse_number(line.substr(0, digits));
  if (!class_id) return std::nullopt;
  std::string_view after = line.substr(digits);
  if (quoted && !after.starts_with('"')) return std::nullopt;
  if (quoted) after.remove_prefix(1);

  std::string_view name = trim(after);
  if (name.find_first_of(":,;=|") == 0 || name.starts_with(". ") || name.starts_with(") ") ||
      name.starts_with("- ")) {
    name = trim(name.substr(1));
  }
  if (name.size() == after.size() && !after.empty()) return std::nullopt;  // as in "3d printer"
  return IndexedLine{*class_id, name};
}

/// Names may start with a number ("20 km/h", "50 km/h"). Such numbers are told from class numbers
/// by where they start, how thinly they are spread, and whether the same words follow them.
bool is_indexed(const Lines& lines) {
  size_t used = 0, numbered = 0, named = 0;
  std::set<std::string_view> names;
  int lowest = kMaxClasses, highest = 0;
  for (const std::string_view line : lines) {
    if (line.empty() || is_comment(line)) continue;
    ++used;
    const std::optional<IndexedLine> entry = parse_indexed(line);
    if (!entry) continue;
    ++numbered;
    named += !entry->name.empty();
    names.insert(entry->name);
    lowest = std::min(lowest, entry->class_id);
    highest = std::max(highest, entry->class_id);
  }
  if (named * 2 <= used) return false;
  if (lowest == 0) return true;
  return numbered + 1 >= used && names.size() * 2 > numbered &&
         static_cast<size_t>(highest) <= 4 * used;
}

LabelFile read_indexed(const Lines& lines) {
  LabelFile file;
  bool first = true;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].find_first_not_of(",;") == std::string_view::npos || is_comment(lines[i]))
      continue;
    if (const std::optional<IndexedLine> entry = parse_indexed(lines[i])) {
      file.set_name(entry->class_id, unquote(entry->name));
    } else if (!first) {  // the first may be a heading
      fail(ErrorCode::kInvalidArgument, "line ", i + 1,
           " has no class number, but the others do; number every line or none");
    }
    first = false;
  }
  return file;
}

LabelFile read_plain(const Lines& lines) {
  LabelFile file;
  for (const std::string_view line : lines) {
    if (is_comment(line)) continue;
    file.names_by_line.push_back(unquote(line));
    if (!line.empty())
      file.set_name(static_cast<int>(file.names.size()), file.names_by_line.back());
  }
  while (!file.names_by_line.empty() && file.names_by_line.back().empty())
    file.names_by_line.pop_back();
  if (file.names_by_line.size() == file.names.size()) file.names_by_line.clear();
  return file;
}

LabelFile read_text(const std::string& text) {
  const Lines lines = split_lines(text);
  if (is_label_map(text)) return read_label_map(text);
  if (trim(text).starts_with("```")) {
    fail(ErrorCode::kInvalidArgument,
         "it begins with Markdown's ```; delete the lines with those marks");
  }
  if (is_label_document(lines)) return read_label_document(text);
  return is_indexed(lines) ? read_indexed(lines) : read_plain(lines);
}

}  // namespace

void LabelFile::set_name(int class_id, std::string_view name) {
  if (class_id >= kMaxClasses) {
    fail(ErrorCode::kInvalidArgument, "it goes past the limit of ", kMaxClasses, " classes");
  }
  names.resize(std::max(names.size(), static_cast<size_t>(class_id) + 1));
  name = trim(name);
  std::string& slot = names[class_id];
  if (!slot.empty() && slot != name) {
    fail(ErrorCode::kInvalidArgument, "class ", class_id, " is both '", slot, "' and '", name,
         "'; give each number one name");
  }
  slot = name;
}

LabelFile parse_label_file(ByteView bytes, std::string_view source) {
  try {
    if (bytes.size() > kLabelFileBytes) {
      fail(ErrorCode::kInvalidArgument, "it is larger than the limit of ", kLabelFileBytes >> 20,
           " MiB");
    }
    const std::optional<DecodedText> text = decode_text(bytes);
    if (!text) {
      fail(ErrorCode::kInvalidArgument,
           "it is not text; save it as UTF-8, with one name to a line");
    }
    LabelFile file = read_text(replace_all(text->utf8, kNoBreakSpace, " "));
    if (file.warning.empty()) file.warning = text->warning;
    if (file.names.empty())
      fail(ErrorCode::kInvalidArgument, "it holds no names; write one to a line");
    return file;
  } catch (const Error& error) {
    fail(error.code(), "cannot read labels from ", source, ": ", error.what());
  }
}

}  // namespace tpu::vision
