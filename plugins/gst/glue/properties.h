#pragma once

#include <gst/gst.h>

#include <atomic>
#include <initializer_list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace tpu::gst {

/// Up to which state a property may be set.
enum class Change { kWhenStopped, kWhilePlaying };

/// What gst-inspect-1.0 says of a property.
struct About {
  const char* name;
  const char* nick;
  const char* blurb;
  Change change = Change::kWhenStopped;
};

/// One value of an enumerated property.
struct Choice {
  template <class Enum>
  Choice(Enum value, const char* nick, const char* meaning)
      : entry{static_cast<int>(value), meaning, nick} {}

  GEnumValue entry;
};

GParamSpec* text_property(const About& about, const char* initial = nullptr);
GParamSpec* texts_property(const About& about);
GParamSpec* flag_property(const About& about, bool initial);
GParamSpec* count_property(const About& about, int least, int most, int initial);
GParamSpec* fraction_property(const About& about, float initial);
GParamSpec* seconds_property(const About& about, double initial);
/// The first choice is the default.
GParamSpec* choice_property(const About& about, const char* type_name,
                            std::initializer_list<Choice> choices);

/// The values of one element's properties, by name. Any thread may use it.
class Properties {
 public:
  explicit Properties(const std::vector<GParamSpec*>& specs);
  Properties(const Properties&) = delete;
  Properties& operator=(const Properties&) = delete;
  ~Properties();

  void set(std::string_view name, const GValue* value);
  void get(std::string_view name, GValue* value) const;
  /// Whether any was set since the last call. Cheap enough for every frame.
  bool take_changed() { return changed_.exchange(false); }

  /// Empty when unset.
  std::string text(std::string_view name) const;
  std::vector<std::string> texts(std::string_view name) const;
  bool flag(std::string_view name) const { return read(name, g_value_get_boolean); }
  int count(std::string_view name) const { return read(name, g_value_get_int); }
  float fraction(std::string_view name) const { return read(name, g_value_get_float); }
  double seconds(std::string_view name) const { return read(name, g_value_get_double); }
  template <class Enum>
  Enum choice(std::string_view name) const {
    return static_cast<Enum>(read(name, g_value_get_enum));
  }

 private:
  template <class T>
  T read(std::string_view name, T (*getter)(const GValue*)) const {
    const std::lock_guard lock(mutex_);
    return getter(&values_.at(name));
  }

  mutable std::mutex mutex_;
  std::map<std::string_view, GValue> values_;
  std::atomic<bool> changed_ = true;
};

}  // namespace tpu::gst
