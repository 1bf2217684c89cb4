#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tpu::ctl {

/// A JSON value for --json reports. nlohmann/json, which is slow to compile, stays behind it.
class Json {
 public:
  Json() = default;  // null
  Json(bool value) : text_(value ? "true" : "false") {}
  template <std::integral Whole>
  Json(Whole value) : text_(std::to_string(value)) {}
  Json(double value);
  /// Bytes that are not UTF-8 become U+FFFD.
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}

  static Json object(const std::vector<std::pair<std::string, Json>>& members);
  static Json array(const std::vector<Json>& items);
  template <class Item>
  static Json array_of(const std::vector<Item>& items) {
    return array({items.begin(), items.end()});
  }
  /// `text` is JSON already.
  static Json verbatim(std::string text);

  /// One line on standard output.
  void print() const;

 private:
  std::string text_ = "null";
};

}  // namespace tpu::ctl
