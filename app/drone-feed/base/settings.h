// What the configuration file and the flags decide. Each part declares its keys on a struct of its
// own, with a function keys() whose keys fill that struct.
#pragma once

#include <algorithm>

#include "app/drone-feed/base/chain.h"
#include "plugins/settings/setting.h"

namespace tpu::feed {

enum class Mode {
  kAttended,    // somebody reads the messages, so a mistake ends the program
  kUnattended,  // whatever fails is shown on the picture, and tried again
  kSinglePass,  // every frame of a file reaches every part, and any failure ends the program
};

struct Settings {
  Properties given;  // by key, each value as a text that its rule allows
  bool once = false;
  bool is_of_recording = false;  // a single pass goes through segments that the recorder wrote

  std::string text(const std::string& key) const {
    return given.contains(key) ? given.at(key) : "";
  }
  Mode mode() const {
    if (once) return Mode::kSinglePass;
    return text("source.wait") == "true" ? Mode::kUnattended : Mode::kAttended;
  }
  /// What is not given stays as it is in `section`.
  template <class Section>
  Section get(Section section = {}) const {
    for (const auto& key : section.keys()) {
      if (given.contains(key.name)) key.store(given.at(key.name));
    }
    return section;
  }
};

/// It sets a key from the command line.
struct Flag {
  const char* name = nullptr;
  const char* leaf;
  /// What the help calls its value, or null to list the key's choices. For a switch, the value.
  const char* value = nullptr;
  const char* help = nullptr;  // null: the key's own
  /// For one that does more. It gives the key's value, if there is one.
  std::function<std::optional<std::string>(Settings&, const std::string&)> prepare;
};

/// Its name is "section.leaf". One that only its flag can set has no section.
struct Key : Setting {
  Flag flag;
  /// Gives the value for what a file in that folder says, in place of the usual rule for paths.
  std::function<std::string(const std::string&, const std::filesystem::path&)> anchor;
  bool mends = false;       // a part that is failing takes a new value, even if it is not live
  bool needs_check = true;  // or else no value that the rule allows can be wrong

  std::string section() const { return name.substr(0, name.find('.')); }
  std::string leaf() const { return name.substr(name.find('.') + 1); }
};

using Keys = std::vector<Key>;

Keys section(const std::string& name, const SettingList& leaves,
             const std::vector<Flag>& flags = {});

/// Null if there is none.
auto* find_key(auto& keys, std::string_view name) {
  const auto found = std::ranges::find(keys, name, &Key::name);
  return found == keys.end() ? nullptr : &*found;
}

/// These only describe: they store nothing.
template <class... Sections>
Keys keys_of() {
  Keys keys;
  (std::ranges::move(Sections().keys(), std::back_inserter(keys)), ...);
  for (Key& key : keys) key.store = nullptr;
  return keys;
}

}  // namespace tpu::feed
