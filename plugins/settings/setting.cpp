#include "plugins/settings/setting.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

namespace tpu {
namespace {

using Text = const std::string&;
using Words = std::vector<std::string>;

double number_in(Text given) {
  double value = 0;
  const char* end = given.data() + given.size();
  const auto [stop, error] = std::from_chars(given.data(), end, value);
  if (error != std::errc() || stop != end) refuse("'", given, "' is not a number");
  return value;
}

template <class Number>
Setting number(const char* name, Number& field, ValueKind kind, setting::Range range,
               const char* help) {
  constexpr bool kWhole = std::is_integral_v<Number>;
  const std::string least = setting::exact_text(range.least);
  const std::string most = setting::exact_text(range.most);
  const auto check = [=](Text given) {
    const double value = number_in(given);
    if (!(value >= range.least && value <= range.most))
      refuse(given, " is not between ", least, " and ", most, "; the nearest is ",
             value > range.most ? most : least);
    if (kWhole && value != std::floor(value)) refuse("'", given, "' is not a whole number");
  };
  const std::string accepts = concat(kWhole ? "a whole number" : "a number", " from ", least,
                                     range.most == INT_MAX ? " up" : " to " + most);
  return {name,
          help,
          {kind, accepts, check, range.least, range.most},
          setting::exact_text<std::conditional_t<kWhole, double, Number>>(field),
          [&field](Text given) { field = static_cast<Number>(number_in(given)); }};
}

/// How many letters must be added or removed.
size_t edit_distance(Text from, Text to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (std::tolower(letter) == to[i - 1] ? 0 : 2);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

SettingList operator+(SettingList first, const SettingList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::optional<std::string> close_match(Text word, const Words& candidates) {
  // As a share of both words' letters, or a short candidate would be close to everything.
  double least_distance = 0.4;
  std::optional<std::string> closest;
  for (Text other : candidates) {
    const double distance =
        static_cast<double>(edit_distance(word, other)) / (word.size() + other.size());
    if (distance >= least_distance) continue;
    least_distance = distance;
    closest = other;
  }
  return closest;
}

namespace setting {

template <std::floating_point Number>
std::string exact_text(Number number) {
  char digits[400];  // enough for any double without an exponent
  return {digits, std::to_chars(digits, std::end(digits), number, std::chars_format::fixed).ptr};
}

template std::string exact_text(float);
template std::string exact_text(double);

Setting on_or_off(const char* name, bool& field, const char* help) {
  return {name,
          help,
          {ValueKind::kSwitch, "`true` or `false`"},
          field ? "true" : "false",
          [&field](Text given) { field = given == "true"; }};
}

Setting whole(const char* name, int& field, Range range, const char* help) {
  return number(name, field, ValueKind::kInteger, range, help);
}

Setting real(const char* name, double& field, Range range, const char* help) {
  return number(name, field, ValueKind::kNumber, range, help);
}

Setting fraction(const char* name, float& field, const char* help) {
  return number(name, field, ValueKind::kFraction, {0, 1}, help);
}

Setting text(const char* name, std::string& field, const char* help, const Rule& rule) {
  return {name, help, rule, field, [&field](Text given) { field = given; }};
}

Setting list(const char* name, std::string& field, const char* help) {
  return text(name, field, help, {ValueKind::kList, "an array, or text with commas"});
}

Setting paths(const char* name, Words& field, const char* help) {
  return {name, help, {ValueKind::kPaths, "an array of paths"}, "", [&field](Text given) {
            field.push_back(given);
          }};
}

Rule one_of(const Words& words) {
  std::string accepts;
  for (Text word : words) accepts += (accepts.empty() ? "one of " : ", ") + word;
  const auto check = [=](Text given) {
    if (std::ranges::find(words, given) != words.end()) return;
    const std::optional<std::string> meant = close_match(given, words);
    refuse("'", given, "' is not ", accepts, meant ? "; did you mean '" + *meant + "'?" : "");
  };
  return {.kind = ValueKind::kText, .accepts = accepts, .check = check, .choices = words};
}

Setting one_of(const char* name, std::string& field, const Words& words, const char* help) {
  return text(name, field, help, one_of(words));
}

Setting one_of(const char* name, int& field, const std::vector<int>& numbers, const char* help) {
  Words words(numbers.size());
  std::ranges::transform(numbers, words.begin(), [](int one) { return std::to_string(one); });
  Setting made = whole(name, field, {0}, help);
  made.rule = one_of(words);
  made.rule.kind = ValueKind::kInteger;
  return made;
}

Setting live(Setting changeable) {
  changeable.live = true;
  return changeable;
}

}  // namespace setting
}  // namespace tpu
