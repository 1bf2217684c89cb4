// Labels in YAML, JSON or a Python dictionary, as Ultralytics writes its data sets and exports.
#include <yaml-cpp/exceptions.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "plugins/vision/labels/label_file.h"
#include "plugins/vision/text.h"
#include "plugins/vision/yaml.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

/// yaml-cpp takes some hundred bytes for each byte that it reads.
constexpr size_t kDocumentBytes = size_t{1} << 20;
/// Aliases could otherwise repeat one long text for every class.
constexpr size_t kNameBytes = 1024;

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

/// Writing JSON out again turns its surrogate pairs, which yaml-cpp refuses, into UTF-8.
std::optional<std::string> json_as_yaml(const std::string& text) {
  const auto shallow = [](int depth, auto, auto&) { return depth < 8; };
  const auto json =
      nlohmann::json::parse(text, shallow, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (json.is_discarded()) return std::nullopt;
  return json.dump(1);
}

/// YAML reads a Python dictionary, but takes its escapes for plain letters.
void warn_of_escapes(LabelFile& file) {
  for (const std::string& name : file.names) {
    if (name.find('\\') == std::string::npos) continue;
    file.warning = concat("the backslash in '", name, "' is kept as it is; for escapes, use JSON");
    return;
  }
}

/// A map's value for a key in any case; a null node if it has none.
YamlNode member(const YamlNode& map, std::string_view key) {
  for (const auto& [name, value] : map.entries) {
    if (lower_case(trim(name->text)) == key) return *value;
  }
  return {};
}

void set_name(LabelFile& file, int class_id, const YamlNode& name, std::string_view text) {
  // YAML reads a class that is called null, and one with no name, alike.
  if (name.kind == YamlNode::kNull) {
    const std::string_view word = text.substr(std::min(name.offset, text.size()), 4);
    return file.set_name(class_id, lower_case(word) == "null" ? word : "");
  }
  if (name.kind != YamlNode::kScalar || name.text.size() > kNameBytes) {
    fail(ErrorCode::kInvalidArgument, "the name of class ", class_id, " is not a short text");
  }
  file.set_name(class_id, name.text);
}

/// Keras keeps its classes the other way round, as a map from names to numbers.
bool maps_names_to_numbers(const YamlNode& map) {
  bool has_zero = false, has_name = false;
  for (const auto& entry : map.entries) {
    const std::optional<int> number = parse_number(entry.second->text);
    if (!number) return false;
    has_zero |= number == 0;
    has_name |= !parse_number(entry.first->text);
  }
  return has_zero && has_name;
}

void read_names(const YamlNode& names, std::string_view text, LabelFile& file) {
  if (names.kind == YamlNode::kSequence) {
    for (const YamlNode* name : names.items) {
      set_name(file, static_cast<int>(file.names.size()), *name, text);
    }
    return;
  }
  const bool reversed = maps_names_to_numbers(names);
  for (const auto& entry : names.entries) {
    const auto class_id = parse_number(trim((reversed ? entry.second : entry.first)->text));
    if (class_id) set_name(file, *class_id, *(reversed ? entry.first : entry.second), text);
  }
  if (file.names.empty()) {
    fail(ErrorCode::kInvalidArgument,
         "it needs 'names', with a list of names or a map from class numbers to names");
  }
}

LabelFile read_yaml(const std::string& text) {
  const YamlDocument document(text);
  const YamlNode& root = document.root();
  LabelFile file;
  const YamlNode names = member(root, "names");
  if (names.kind == YamlNode::kScalar) {
    fail(ErrorCode::kInvalidArgument, "'names' is one text; make it a list, or a map with a space ",
         "after each colon, as in '0: person'");
  }
  read_names(names.kind == YamlNode::kNull ? root : names, text, file);
  file.task = lower_case(trim(member(root, "task").text));
  const YamlNode keypoints = member(root, "kpt_shape");
  if (keypoints.items.size() == 2) {
    file.keypoint_width = parse_number(keypoints.items[1]->text).value_or(0);
  }
  const YamlNode size = member(root, "imgsz");
  if (size.items.size() == 2) {
    file.input_height = parse_number(size.items[0]->text).value_or(0);
    file.input_width = parse_number(size.items[1]->text).value_or(0);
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
    if (const auto json = json_as_yaml(text)) return read_yaml(*json);
    LabelFile file = read_yaml(with_spaces(text));
    warn_of_escapes(file);
    return file;
  } catch (const YAML::Exception& error) {
    fail(ErrorCode::kInvalidArgument, "it is not valid YAML or JSON near line ",
         error.mark.line + 1, " (", error.msg, ")");
  }
}

}  // namespace tpu::vision
