// A setting is declared once, on the field that it fills. An element makes a property of it, tpuctl
// a flag and drone-feed a key. The compiler checks that the field's type suits the declaration.
#pragma once

#include <climits>
#include <concepts>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tpuinfer/error.h"

namespace tpu {

/// Throws Error for a value that is not allowed.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorCode::kInvalidArgument, parts...);
}

/// kFraction is a float from 0 to 1, and kList is one text with commas.
enum class ValueKind { kSwitch, kInteger, kFraction, kNumber, kText, kPath, kPaths, kList };

/// One value of an enumeration, and the user's word for it.
template <class Enum>
struct Choice {
  Enum value;
  const char* word;
  const char* meaning;
};

using TextHandler = std::function<void(const std::string&)>;

/// What a setting's value may be.
struct Rule {
  ValueKind kind;
  std::string accepts;  // in words
  /// Throws Error, saying what the value must be.
  TextHandler check = [](const std::string&) {};
  double least = 0, most = 0;            // of a number
  std::vector<std::string> choices;      // if it is one of a few
  std::vector<Choice<int>> enumerators;  // if those stand for an enumeration
};

struct Setting {
  std::string name;
  std::string help;
  Rule rule;
  std::string unset;  // the default: what the field held when it was declared
  /// Puts a value that the rule allows in the field, which must still exist. For kPaths it adds
  /// one.
  TextHandler store;
  bool live = false;  // whether it may change while video runs
};

using SettingList = std::vector<Setting>;

SettingList operator+(SettingList first, const SettingList& second);

/// The candidate that the word is most like, if it could be a misspelling of one.
std::optional<std::string> close_match(const std::string& word,
                                       const std::vector<std::string>& candidates);

namespace setting {

struct Range {
  consteval Range(double lowest, double highest = INT_MAX) : least(lowest), most(highest) {
    if (least >= most) throw "a range runs from the least to the most";
  }

  double least, most;
};

/// The fewest digits that read back as the same number.
template <std::floating_point Number>
std::string exact_text(Number number);

Setting on_or_off(const char* name, bool& field, const char* help);
Setting whole(const char* name, int& field, Range range, const char* help);
Setting real(const char* name, double& field, Range range, const char* help);
Setting fraction(const char* name, float& field, const char* help);
Setting text(const char* name, std::string& field, const char* help,
             const Rule& rule = {ValueKind::kText, "text"});
Setting list(const char* name, std::string& field, const char* help);
Setting paths(const char* name, std::vector<std::string>& field, const char* help);
Setting one_of(const char* name, std::string& field, const std::vector<std::string>& words,
               const char* help);
Setting one_of(const char* name, int& field, const std::vector<int>& numbers, const char* help);
Rule one_of(const std::vector<std::string>& words);

template <std::convertible_to<std::filesystem::path> Path>
Setting path(const char* name, Path& field, const char* help) {
  return {name, help, {ValueKind::kPath, "a path"}, field, [&field](const std::string& given) {
            field = given;
          }};
}

template <class Enum>
Setting choice(const char* name, Enum& field, const char* help,
               const std::vector<Choice<Enum>>& choices) {
  Setting made{name, help};
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const Choice<Enum>& one : choices) words.emplace_back(one.word);
  made.rule = one_of(words);
  for (const auto& [value, word, meaning] : choices) {
    made.rule.enumerators.push_back({static_cast<int>(value), word, meaning});
    if (value == field) made.unset = word;
  }
  made.store = [&field, choices](const std::string& given) {
    for (const Choice<Enum>& one : choices)
      if (one.word == given) field = one.value;
  };
  return made;
}

/// The same setting, which may now change while video runs.
Setting live(Setting changeable);

}  // namespace setting
}  // namespace tpu
