// The one table of settings. The file and the flags are checked and applied through it, and the man
// page is written from it.
#pragma once

#include "app/drone-feed/config/rules.h"
#include "app/drone-feed/config/settings.h"

namespace tpu::feed {

struct Key {
  std::string name;  // "section.leaf"
  Rule rule;
  std::string help;
  std::string unset;  // the default, if it is a value
  std::function<void(Settings&, const std::string&)> store;
  std::string property;  // of the tpuinfer element, if it is one
  bool live = false;     // whether a reload applies it

  std::string section() const { return name.substr(0, name.find('.')); }
  std::string leaf() const { return name.substr(name.find('.') + 1); }
};

const std::vector<Key>& all_keys();
/// Null if there is none.
const Key* find_key(const std::string& name);

/// Sets a key of the table from its value as text. Throws Error.
void set_key(Settings& settings, const std::string& name, const std::string& value);

}  // namespace tpu::feed
