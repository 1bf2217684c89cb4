// What a key's value may be.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/common/join.h"

namespace tpu::feed {

enum class ValueKind { kSwitch, kInteger, kNumber, kText, kPath, kList };

struct Rule {
  ValueKind kind;
  std::string accepts;  // in words, for the man page
  /// Throws Error, saying what the value must be.
  std::function<void(const std::string&)> check = [](const std::string&) {};
  std::vector<std::string> choices;  // if it is one of a few
};

namespace rule {

Rule on_or_off();
Rule text();
Rule path();
Rule list();
Rule whole(int least, int most);
Rule real(double least, double most);
Rule one_of(const std::vector<std::string>& words, ValueKind kind = ValueKind::kText);

Rule source();
Rule sensor_mode();
Rule local_address();
Rule destination();
Rule stream_uri();

}  // namespace rule

/// For int and double. Throws Error.
template <class Number>
Number parse_number(const std::string& text);

/// The candidate that takes the fewest edits to reach.
std::string nearest(const std::string& word, const std::vector<std::string>& candidates);

}  // namespace tpu::feed
