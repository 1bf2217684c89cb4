#include "app/drone-feed/config/config_file.h"

#include <toml++/toml.h>

#include <map>
#include <sstream>

#include "app/drone-feed/base/log.h"
#include "app/drone-feed/base/owned.h"
#include "plugins/vision/labels/encoding.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"
#include "tpuinfer/file.h"

namespace tpu::feed {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
constexpr size_t kMostDots = 2000;
constexpr size_t kFileLimit = size_t{1} << 20;

std::string read_text(const fs::path& path) {
  const auto text = vision::decode_text(read_file(path, "configuration", kFileLimit));
  if (!text) refuse(path.string(), " is not text; save it as UTF-8");
  if (!text->warning.empty()) warn(path.string(), ": ", text->warning);
  return text->utf8;
}

/// Mends what TOML forbids and nobody can see: the no-break spaces that come with text from a web
/// page. What follows a quote on its line is left alone.
std::string mend_spacing(std::string_view text) {
  std::string mended;
  for (bool quoted = false; !text.empty(); text.remove_prefix(1)) {
    char letter = text[0];
    if (!quoted && text.starts_with(vision::kNoBreakSpace)) {
      letter = ' ';
      text.remove_prefix(1);
    }
    quoted = letter != '\n' && (quoted || letter == '"' || letter == '\'');
    mended += letter;
  }
  return mended;
}

// The parser nests a table for each dot in a key, by recursion, and has no limit of its own.
void check_nesting(const fs::path& path, std::string_view text) {
  size_t dots = 0;
  for (size_t i = 1; i < text.size(); ++i) dots += text[i] == '.' && text[i - 1] != '.';
  if (dots <= kMostDots) return;
  refuse(path.string(), " has more than ", kMostDots,
         " dots, which is the limit; a key has at most one, as in camera.width");
}

bool may_hold_password(const std::string& text, uint32_t line_number) {
  std::istringstream lines(text);
  std::string line;
  for (uint32_t i = 0; i < line_number; ++i) std::getline(lines, line);
  return line.find("pas") != std::string::npos || line.find("://") != std::string::npos;
}

std::string number_text(const toml::node& node) {
  if (const auto* whole = node.as_integer()) return concat(whole->get());
  return setting::exact_text(node.value_or(0.0));
}

std::string list_text(const toml::array& items) {
  std::string text;
  for (const toml::node& item : items) {
    if (!item.is_string() && !item.is_integer()) {
      refuse("each item must be a name in quotes or a whole number");
    }
    if (!text.empty()) text += ',';
    text += item.is_string() ? item.value_or(std::string()) : number_text(item);
  }
  return text;
}

/// Its errors never show the value, which may be a password.
std::string value_text(const toml::node& node, ValueKind kind) {
  switch (kind) {
    case ValueKind::kSwitch:
      if (node.is_boolean()) return node.value_or(false) ? "true" : "false";
      refuse("it must be true or false, without quotes");
    case ValueKind::kInteger:
      if (node.is_integer()) return number_text(node);
      refuse("it must be a whole number, without quotes");
    case ValueKind::kFraction:
    case ValueKind::kNumber:
      if (node.is_number()) return number_text(node);
      refuse("it must be a number, without quotes");
    default:
      if (kind == ValueKind::kList && node.is_array()) return list_text(*node.as_array());
      if (node.is_string()) return node.value_or(std::string());
      refuse("it must be text in quotes");
  }
}

/// The right key under the wrong section is the likeliest mistake, then a misspelling. Empty if no
/// key is close.
std::string suggest_key(const Keys& keys, const std::string& section, const std::string& leaf) {
  if (section.empty() && leaf == "source") return "; did you mean 'location' under [source]?";
  if (section.empty() && close_match(leaf, {"version"})) return "; did you mean 'version'?";
  const Key* meant = nullptr;
  std::vector<std::string> leaves;
  for (const Key& key : keys) {
    if (section.empty() || key.section() == section || key.leaf() == leaf)
      leaves.push_back(key.leaf());
  }
  const std::optional<std::string> closest = close_match(leaf, leaves);
  for (const Key& key : keys) {
    if (key.leaf() == closest && (!meant || key.section() == section)) meant = &key;
  }
  return meant ? concat("; did you mean '", meant->leaf(), "' under [", meant->section(), "]?")
               : "";
}

class Reader {
 public:
  explicit Reader(const SettingsOrigin& origin) : path_(origin.file), keys_(origin.keys) {
    std::erase_if(keys_, [](const Key& key) { return key.section().empty(); });
    for (const Key& key : keys_) sections_.push_back(key.section());
  }

  Settings read() {
    const toml::table root = parse();
    check_version(root);
    for (const auto& [name, node] : root) {
      if (name != "version") read_section(std::string(name.str()), node);
    }
    std::vector<std::string> report;
    report.reserve(mistakes_.size());
    for (const auto& [line, text] : mistakes_) {
      report.push_back(concat(path_.string(), ": line ", line, ": ", text));
    }
    if (!report.empty()) throw ConfigMistakes(report);
    return settings_;
  }

 private:
  toml::table parse() const {
    const std::string text = mend_spacing(read_text(path_));
    check_nesting(path_, text);
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const toml::source_position where = error.source().begin;
      // The parser quotes what it saw.
      std::string_view reason = error.description();
      if (may_hold_password(text, where.line)) reason = reason.substr(0, reason.find(':'));
      refuse(path_.string(), ": line ", where.line, ", column ", where.column,
             ": this is not TOML. ", reason, " (write key = value, with text in straight quotes)");
    }
  }

  void note(const toml::node& node, const std::string& text) {
    mistakes_.emplace(node.source().begin.line, text);
  }

  void check_version(const toml::table& root) {
    const toml::node* version = root.get("version");
    if (!version) {
      mistakes_.emplace(1, concat("the file must begin with version = ", kVersion));
    } else if (version->value_exact<int64_t>() != kVersion) {
      note(*version, concat("this drone-feed reads only version = ", kVersion));
    }
  }

  void read_section(const std::string& name, const toml::node& node) {
    if (!node.is_table())
      return note(node, concat("unknown key '", name, "'", suggest_key(keys_, "", name)));
    const std::optional<std::string> closest = close_match(name, sections_);
    if (closest != name) {
      return note(node, concat("unknown section [", name, "]",
                               closest ? "; did you mean [" + *closest + "]?" : ""));
    }
    for (const auto& [leaf, value] : *node.as_table())
      read_key(name, std::string(leaf.str()), value);
  }

  void read_key(const std::string& section, const std::string& leaf, const toml::node& node) {
    const Key* key = find_key(keys_, section + '.' + leaf);
    if (!key) {
      return note(node, concat("unknown key '", leaf, "' under [", section, "]",
                               suggest_key(keys_, section, leaf)));
    }
    try {
      const ValueKind kind = key->rule.kind;
      const std::string value =
          kind == ValueKind::kPaths ? paths_text(node) : anchored(*key, value_text(node, kind));
      key->rule.check(value);
      settings_.given[key->name] = value;
    } catch (const Error& error) {
      note(node, concat(key->name, ": ", error.what()));
    }
  }

  /// In GStreamer's notation for an array, which holds any name.
  std::string paths_text(const toml::node& node) const {
    const toml::array* items = node.as_array();
    if (!items) refuse("it must be an array, such as [\"b.tflite\"]");
    std::vector<std::string> paths;
    for (const toml::node& item : *items) {
      const fs::path beside = path_.parent_path() / value_text(item, ValueKind::kPath);
      const Owned<char> escaped(g_strescape(beside.c_str(), nullptr));
      paths.push_back(concat("(string)\"", escaped.get(), '"'));
    }
    return concat('<', join(paths, ","), '>');
  }

  /// A relative path starts at the file's folder, wherever the program was started.
  std::string anchored(const Key& key, const std::string& value) const {
    if (value.empty()) return value;
    if (key.anchor) return key.anchor(value, path_.parent_path());
    return key.rule.kind == ValueKind::kPath ? (path_.parent_path() / value).string() : value;
  }

  fs::path path_;
  Keys keys_;
  std::vector<std::string> sections_;
  Settings settings_;
  std::multimap<uint32_t, std::string> mistakes_;  // by line
};

}  // namespace

Settings load_settings(const SettingsOrigin& origin) {
  Settings settings = origin.file.empty() ? Settings() : Reader(origin).read();
  for (const auto& flag : origin.flags) flag(settings);
  return settings;
}

}  // namespace tpu::feed
