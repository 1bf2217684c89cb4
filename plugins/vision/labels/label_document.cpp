#include "plugins/vision/labels/label_document.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "plugins/vision/labels/encoding.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

/// yaml-cpp takes some hundred bytes for each byte that it reads.
constexpr size_t kDocumentBytes = size_t{1} << 20;
/// Aliases could otherwise repeat one long text for every class.
constexpr size_t kNameBytes = 1024;

/// YAML reads a Python literal, but for the backslashes within single quotes.
std::string with_double_quotes(std::string_view python) {
  std::string yaml;
  char quote = 0;
  for (size_t i = 0; i < python.size(); ++i) {
    const char letter = python[i];
    if (quote && letter == '\\' && i + 1 < python.size()) {
      if (python[++i] != '\'') yaml += '\\';
      yaml += python[i];
    } else if (quote ? letter == quote : letter == '\'' || letter == '"') {
      quote = quote ? '\0' : letter;
      yaml += '"';
    } else {
      if (letter == '"') yaml += '\\';
      yaml += letter;
    }
  }
  return yaml;
}

/// YAML forbids tabs in indentation, but editors put them there.
std::string with_spaces(std::string_view text) {
  std::string spaced;
  bool indenting = true;
  for (const char letter : text) {
    if (indenting && letter == '\t') {
      spaced += "  ";
    } else {
      spaced += letter;
      indenting = letter == '\n' || (indenting && letter == ' ');
    }
  }
  return spaced;
}

/// All three notations as YAML.
std::string as_yaml(const std::string& text) {
  const std::string_view body = trim(text);
  if (body.find_first_of("{[/") != 0) return with_spaces(text);
  // Writing JSON out again turns its surrogate pairs, which yaml-cpp refuses, into UTF-8.
  const auto shallow = [](int depth, auto, auto&) { return depth < 8; };
  const auto json =
      nlohmann::json::parse(body, shallow, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (!json.is_discarded()) return json.dump(1);
  return body.find('\\') == std::string_view::npos ? with_spaces(text) : with_double_quotes(text);
}

/// A map's value for a key in any case; a null node if it has none.
YAML::Node member(const YAML::Node& map, std::string_view key) {
  if (!map.IsMap()) return {};
  for (const auto& entry : map) {
    if (lower_case(trim(entry.first.Scalar())) == key) return entry.second;
  }
  return {};
}

void set_name(LabelFile& file, int class_id, const YAML::Node& name) {
  // YAML takes a class that is called null for no value.
  if (name.IsNull()) return file.set_name(class_id, "null");
  if (!name.IsScalar() || name.Scalar().size() > kNameBytes) {
    fail(ErrorCode::kInvalidArgument, "the name of class ", class_id, " is not a short text");
  }
  file.set_name(class_id, name.Scalar());
}

/// Keras keeps its classes the other way round, as a map from names to numbers.
bool maps_names_to_numbers(const YAML::Node& map) {
  bool has_zero = false, has_name = false;
  for (const auto& entry : map) {
    const std::optional<int> number = parse_number(entry.second.Scalar());
    if (!number) return false;
    has_zero |= number == 0;
    has_name |= !parse_number(entry.first.Scalar());
  }
  return has_zero && has_name;
}

void read_names(const YAML::Node& names, LabelFile& file) {
  if (names.IsSequence()) {
    for (const auto& name : names) set_name(file, static_cast<int>(file.names.size()), name);
    return;
  }
  const bool reversed = maps_names_to_numbers(names);
  for (const auto& entry : names) {
    const auto class_id = parse_number(trim((reversed ? entry.second : entry.first).Scalar()));
    if (class_id) set_name(file, *class_id, reversed ? entry.first : entry.second);
  }
  if (file.names.empty()) {
    fail(ErrorCode::kInvalidArgument,
         "it needs 'names', with a list of names or a map from class numbers to names");
  }
}

LabelFile read_root(const YAML::Node& root) {
  LabelFile file;
  const YAML::Node names = member(root, "names");
  if (names.IsScalar()) {
    fail(ErrorCode::kInvalidArgument, "'names' is one text; make it a list, or a map with a space ",
         "after each colon, as in '0: person'");
  }
  read_names(names.IsNull() ? root : names, file);
  file.task = lower_case(trim(member(root, "task").Scalar()));
  const YAML::Node keypoints = member(root, "kpt_shape");
  if (keypoints.IsSequence() && keypoints.size() == 2) {
    file.keypoint_width = parse_number(keypoints[1].Scalar()).value_or(0);
  }
  return file;
}

bool has_key(std::string_view line, std::string_view key) {
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) return false;
  std::string_view word = trim(line.substr(0, colon));
  if (word.size() > 2 && (word[0] == '"' || word[0] == '\''))
    word = word.substr(1, word.size() - 2);
  return lower_case(word) == key;
}

}  // namespace

bool is_label_document(const std::vector<std::string_view>& lines) {
  const auto has_content = [](std::string_view line) {
    return !line.empty() && line[0] != '#' && !line.starts_with("//");
  };
  const auto first = std::find_if(lines.begin(), lines.end(), has_content);
  if (first == lines.end()) return false;
  if (first->starts_with('{') || first->starts_with("- ") || *first == "---") return true;
  // A plain list may start with a name such as "[background]".
  const bool bracketed_name =
      first->ends_with(']') && std::any_of(first + 1, lines.end(), has_content);
  if (first->starts_with('[') && !bracketed_name) return true;
  return std::any_of(first, lines.end(), [](std::string_view line) {
    return has_key(line, "names") || has_key(line, "nc") || has_key(line, "train") ||
           has_key(line, "imgsz");
  });
}

LabelFile read_label_document(const std::string& text) {
  if (text.size() > kDocumentBytes) {
    fail(ErrorCode::kInvalidArgument, "YAML and JSON are limited to ", kDocumentBytes >> 20,
         " MiB; write the names as plain text, one to a line");
  }
  try {
    return read_root(YAML::Load(as_yaml(text)));
  } catch (const YAML::Exception& error) {
    fail(ErrorCode::kInvalidArgument, "it is not valid YAML or JSON near line ",
         error.mark.line + 1, " (", error.msg, ")");
  }
}

}  // namespace tpu::vision
