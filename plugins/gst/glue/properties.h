// An element keeps its properties in a struct, whose function settings() declares its fields.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>
#include <vector>

#include "plugins/settings/setting.h"

namespace tpu::gst {

std::vector<GParamSpec*> specs_of(const SettingList& settings);

/// For ElementType::properties.
template <class Values>
std::vector<GParamSpec*> specs_of() {
  return specs_of(Values().settings());
}

/// The values of one element's properties. Any thread may use it.
class Properties {
 public:
  /// The values that some properties had at one moment.
  using Snapshot = std::map<std::string_view, std::shared_ptr<const GValue>>;

  explicit Properties(const std::vector<GParamSpec*>& specs);
  Properties(const Properties&) = delete;
  Properties& operator=(const Properties&) = delete;
  ~Properties();

  void set(std::string_view name, const GValue* value);
  void get(std::string_view name, GValue* value) const;
  /// Whether any was set since the last call. Cheap enough for every frame, which read() is not.
  bool take_changed() { return changed_.exchange(false); }
  bool was_given(std::string_view name) const;
  Snapshot snapshot(const SettingList& settings) const;
  bool still_match(const Snapshot& earlier) const;

  template <class Values>
  Values read() const {
    Values values;
    store_in(values.settings());
    return values;
  }
  /// Stores the values of those settings that were given.
  void store_in(const SettingList& settings) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string_view, GValue> values_;
  std::set<std::string_view> given_;  // the others are left at their fields' defaults
  std::atomic<bool> changed_ = true;
};

}  // namespace tpu::gst
