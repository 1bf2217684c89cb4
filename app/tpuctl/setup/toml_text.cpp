#include "app/tpuctl/setup/toml_text.h"

#include <toml++/toml.h>

#include "app/tpuctl/setup/pieces.h"
#include "plugins/settings/setting.h"
#include "plugins/vision/labels/encoding.h"
#include "plugins/vision/text.h"

namespace tpu::ctl {
namespace {

constexpr long kMostDots = 2000;  // the parser nests a table for each, by recursion

/// In UTF-8, and with no no-break space between a key and its value, as drone-feed takes it.
std::string readable(std::string_view text) {
  const auto decoded = vision::decode_text(Bytes(text.begin(), text.end()));
  if (!decoded || std::ranges::count(decoded->utf8, '.') > kMostDots) refuse("it is not TOML");
  std::string mended;
  for (const std::string& line : lines_of(decoded->utf8)) {
    const size_t quote = std::min(line.find_first_of("\"'"), line.size());
    mended += vision::replace_all(line.substr(0, quote), vision::kNoBreakSpace, " ");
    mended += line.substr(quote) + '\n';
  }
  return mended;
}

Json json_of(const toml::node& node) {
  if (const auto* items = node.as_array()) {
    Json list = Json::array();
    for (const toml::node& item : *items) list.push_back(json_of(item));
    return list;
  }
  if (node.is_boolean()) return node.value_or(false);
  if (node.is_integer()) return node.value_or(int64_t{0});
  if (node.is_number()) return node.value_or(0.0);
  if (node.is_string()) return node.value_or(std::string());
  refuse("line ", node.source().begin.line, " has a value that no key takes");
}

/// A null value takes the key out, and its section if that is left empty.
void set_key(Pieces& lines, const std::string& key, const Json& value) {
  const toml::table root = toml::parse(text_of(lines, ""));
  const auto line = [&](size_t number) { return lines.begin() + (number - 1); };
  const size_t dot = key.find('.');
  const std::string section = dot == key.npos ? "" : key.substr(0, dot), leaf = key.substr(dot + 1);
  const toml::table* table = section.empty() ? &root : root[section].as_table();
  const std::string assignment = leaf + " = " + value.dump();
  if (!table) {
    if (!lines.empty() && !lines.back().empty()) lines.emplace_back();
    lines.insert(lines.end(), {'[' + section + ']', assignment});
  } else if (const toml::node* node = table->get(leaf); !node) {
    size_t last = table == &root ? 0 : table->source().begin.line;
    for (const auto& [name, other] : *table) {
      if (!other.is_table()) last = std::max<size_t>(last, other.source().end.line);
    }
    lines.insert(line(last + 1), assignment);
  } else {
    const toml::source_region place = node->source();
    const std::string first = *line(place.begin.line), last = *line(place.end.line);
    const auto rest = lines.erase(line(place.begin.line), line(place.end.line + 1));
    if (!value.is_null()) {
      const size_t comment =
          last.find(" #", node->is_value() && !node->is_string() ? 0 : last.find_last_of("\"']"));
      lines.insert(rest, concat(first.substr(0, first.find('=')), "= ", value.dump(),
                                comment == last.npos ? "" : ' ' + last.substr(comment)));
    } else if (const size_t heading = table->source().begin.line;
               table->size() == 1 && heading < place.begin.line && table != &root) {
      lines.erase(line(heading - (heading > 1 && line(heading - 1)->empty())), line(heading + 1));
    }
  }
}

bool is_same(const Json& one, const Json& other) {
  return one.size() == other.size() && std::ranges::all_of(one.items(), [&](const auto& item) {
           return item.value() == value_at(other, item.key());
         });
}

/// Nothing for a layout that cannot be edited by lines, such as a table within a line.
std::optional<Pieces> edited(const std::string& text, const Json& values) try {
  const Json present = toml_values(text, "");
  Pieces lines = lines_of(text);
  for (const auto& [key, value] : values.items()) {
    if (value != value_at(present, key)) set_key(lines, key, value);
  }
  for (const auto& [key, value] : present.items()) {
    if (!values.contains(key)) set_key(lines, key, nullptr);
  }
  if (!is_same(toml_values(text_of(lines, ""), ""), values)) return std::nullopt;
  return lines;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace

Json toml_values(std::string_view text, const std::filesystem::path& file) {
  std::string mistake;
  try {
    Json values = Json::object();
    for (const auto& [name, node] : toml::parse(readable(text))) {
      if (!node.is_table()) {
        values[std::string(name.str())] = json_of(node);
        continue;
      }
      for (const auto& [leaf, value] : *node.as_table()) {
        values[concat(name.str(), '.', leaf.str())] = json_of(value);
      }
    }
    return values;
  } catch (const toml::parse_error& error) {
    // The parser's own words may quote a password.
    mistake = concat("line ", error.source().begin.line, " is not TOML");
  } catch (const Error& error) {
    mistake = error.what();
  }
  refuse(file.string(), ": ", mistake, "; mend the file, or move it away");
}

std::string with_toml_values(std::string_view text, const Json& values) {
  if (is_same(toml_values(text, ""), values)) return std::string(text);
  std::optional<Pieces> lines = edited(readable(text), values);
  if (!lines) lines = edited("", values);
  if (!lines) refuse("the configuration has keys that drone-feed does not know; see its --check");
  // A file that was in UTF-16 has no lines in common with these.
  return text_of(*lines, text);
}

Json follow_changes(Json values, const Json& before, const Json& after) {
  for (const auto& [key, value] : after.items()) {
    if (value_at(values, key) == value_at(before, key)) values[key] = value;
  }
  for (const auto& [key, value] : before.items()) {
    if (!after.contains(key) && value_at(values, key) == value) values.erase(key);
  }
  return values;
}

}  // namespace tpu::ctl
