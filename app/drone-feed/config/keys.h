// The one table of settings, through which both the file and the flags are checked and applied.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/drone-feed/config/settings.h"

namespace tpu::feed {

enum class ValueKind { kSwitch, kInteger, kNumber, kText, kPath, kList };

struct Key {
  std::string name;  // "section.key"
  ValueKind kind;
  /// Throws Error, saying what the value must be.
  std::function<void(Settings&, const std::string&)> apply;
};

const std::vector<Key>& all_keys();
/// Null if there is none.
const Key* find_key(const std::string& name);

/// Sets a key of the table from its value as text. Throws Error.
void set_key(Settings& settings, const std::string& name, const std::string& value);

/// The candidate that takes the fewest edits to reach.
std::string nearest(const std::string& word, const std::vector<std::string>& candidates);

}  // namespace tpu::feed
