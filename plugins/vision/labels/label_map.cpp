// Label maps, which are protocol buffers as text: item { id: 1 name: 'person' }
#include <algorithm>
#include <charconv>

#include "plugins/vision/labels/labels.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

/// Cuts a label map into braces, words and quoted texts. Colons and commas count as spaces.
class MapTokens {
 public:
  explicit MapTokens(std::string_view text) : text_(text) {}

  /// Empty at the end. A text keeps its quotes, and lacks the second if its line does.
  std::string_view next() {
    skip_blanks();
    const size_t start = at_;
    if (at_ == text_.size()) return {};
    const char first = text_[at_++];
    if (first == '"' || first == '\'') {
      while (at_ < text_.size() && text_[at_] != first && text_[at_] != '\n')
        at_ += text_[at_] == '\\' ? 2 : 1;
      at_ = std::min(at_ + (at_ < text_.size() && text_[at_] == first ? 1 : 0), text_.size());
    } else if (first != '{' && first != '}') {
      at_ = std::min(text_.find_first_of(" \t\n:,;{}#\"'", at_), text_.size());
    }
    return text_.substr(start, at_ - start);
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(ErrorCode::kInvalidArgument, "line ", std::ranges::count(text_.substr(0, at_), '\n') + 1,
         " of the label map ", parts...);
  }

 private:
  void skip_blanks() {
    while ((at_ = std::min(text_.find_first_not_of(" \t\n:,;", at_), text_.size())) <
               text_.size() &&
           text_[at_] == '#')
      at_ = text_.find('\n', at_);
  }

  std::string_view text_;
  size_t at_ = 0;
};

/// Takes what follows a backslash. Protocol buffers write each byte beyond ASCII in octal.
char take_escape(std::string_view& text) {
  const bool hex = text.starts_with('x');
  const std::string_view digits = hex ? text.substr(1, 2) : text.substr(0, 3);
  unsigned byte = 0;
  const char* end =
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, hex ? 16 : 8).ptr;
  const bool numeric = end != digits.data();
  const char letter = numeric                            ? static_cast<char>(byte)
                      : text[0] == 'n' || text[0] == 't' ? ' '
                                                         : text[0];
  text.remove_prefix(numeric ? end - text.data() : 1);
  return letter;
}

std::string name_in(std::string_view token, const MapTokens& tokens) {
  if (token.size() < 2 || (token[0] != '"' && token[0] != '\'') || token.back() != token[0])
    tokens.refuse("needs a name between straight quotes, as in name: 'person'");
  std::string name;
  for (std::string_view rest = token.substr(1, token.size() - 2); !rest.empty();) {
    name += take_until(rest, "\\");
    if (!rest.empty()) name += take_escape(rest);
  }
  for (std::string_view rest = name; !rest.empty(); rest.remove_prefix(utf8_length(rest))) {
    if (utf8_length(rest) == 0) tokens.refuse("has escapes that are not UTF-8");
  }
  return name;
}

/// Reads on from an item's opening brace. Its keypoints have ids of their own, which are skipped.
void read_item(MapTokens& tokens, LabelFile& by_id) {
  std::optional<int> id;
  std::string name, display_name;
  for (int depth = 1; depth > 0;) {
    const std::string_view token = tokens.next();
    if (token.empty() || token == "item") tokens.refuse("comes before an item's closing '}'");
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
    if (depth != 1) continue;
    const std::string key = lower_case(token);
    if (key == "id") id = parse_number(tokens.next());
    if (key == "name") name = name_in(tokens.next(), tokens);
    if (key == "display_name") display_name = name_in(tokens.next(), tokens);
  }
  // Where there are both, the name is a code such as /m/01g317.
  if (!display_name.empty()) name = display_name;
  if (!id || name.empty()) tokens.refuse("ends an item that lacks its id or its name");
  by_id.set_name(*id, name);
}

}  // namespace

bool is_label_map(std::string_view text) {
  MapTokens tokens(text);
  for (std::string_view token = tokens.next(), last; !token.empty(); token = tokens.next()) {
    if (token == "{" && lower_case(last) == "item") return true;
    if (token == "{" && last.empty()) return false;  // JSON, or a Python dictionary
    last = token;
  }
  return false;
}

LabelFile read_label_map(std::string_view text) {
  LabelFile file;
  MapTokens tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (lower_case(token) != "item" || tokens.next() != "{")
      tokens.refuse("should start an item, as in item { id: 1 name: 'person' }");
    read_item(tokens, file);
  }
  if (file.names.empty()) return file;
  file.omits_background = file.names[0].empty() || means_background(file.names[0]);
  if (file.omits_background) {
    file.names.erase(file.names.begin());
  } else {
    file.warning = concat("a label map's ids count from 1, but '", file.names[0],
                          "' has id 0, so they are taken as the class numbers themselves");
  }
  return file;
}

}  // namespace tpu::vision
