#include "plugins/gst/glue/properties.h"

#include <list>

namespace tpu::gst {
namespace {

GParamFlags flags_of(const About& about) {
  const int until =
      about.change == Change::kWhilePlaying ? GST_PARAM_MUTABLE_PLAYING : GST_PARAM_MUTABLE_READY;
  return static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | until);
}

GType enum_type(const char* name, std::initializer_list<Choice> choices) {
  if (const GType known = g_type_from_name(name)) return known;
  static std::list<std::vector<GEnumValue>> tables;  // GObject keeps pointers into them
  std::vector<GEnumValue>& table = tables.emplace_back();
  for (const Choice& choice : choices) table.push_back(choice.entry);
  table.push_back({});
  return g_enum_register_static(name, table.data());
}

std::string text_of(const GValue* value) {
  const char* text = g_value_get_string(value);
  return text ? text : "";
}

}  // namespace

GParamSpec* text_property(const About& about, const char* initial) {
  return g_param_spec_string(about.name, about.nick, about.blurb, initial, flags_of(about));
}

GParamSpec* texts_property(const About& about) {
  return gst_param_spec_array(about.name, about.nick, about.blurb, text_property(about),
                              flags_of(about));
}

GParamSpec* flag_property(const About& about, bool initial) {
  return g_param_spec_boolean(about.name, about.nick, about.blurb, initial, flags_of(about));
}

GParamSpec* count_property(const About& about, int least, int most, int initial) {
  return g_param_spec_int(about.name, about.nick, about.blurb, least, most, initial,
                          flags_of(about));
}

GParamSpec* fraction_property(const About& about, float initial) {
  return g_param_spec_float(about.name, about.nick, about.blurb, 0, 1, initial, flags_of(about));
}

GParamSpec* seconds_property(const About& about, double initial) {
  constexpr double kHour = 3600;
  return g_param_spec_double(about.name, about.nick, about.blurb, 0, kHour, initial,
                             flags_of(about));
}

GParamSpec* choice_property(const About& about, const char* type_name,
                            std::initializer_list<Choice> choices) {
  return g_param_spec_enum(about.name, about.nick, about.blurb, enum_type(type_name, choices),
                           choices.begin()->entry.value, flags_of(about));
}

Properties::Properties(const std::vector<GParamSpec*>& specs) {
  for (GParamSpec* spec : specs) {
    GValue& value = values_[spec->name];
    g_value_init(&value, spec->value_type);
    g_param_value_set_default(spec, &value);
  }
}

Properties::~Properties() {
  for (auto& [name, value] : values_) g_value_unset(&value);
}

void Properties::set(std::string_view name, const GValue* value) {
  const std::lock_guard lock(mutex_);
  g_value_copy(value, &values_.at(name));
  changed_ = true;
}

void Properties::get(std::string_view name, GValue* value) const {
  const std::lock_guard lock(mutex_);
  g_value_copy(&values_.at(name), value);
}

std::string Properties::text(std::string_view name) const { return read(name, text_of); }

std::vector<std::string> Properties::texts(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const GValue* array = &values_.at(name);
  std::vector<std::string> texts(gst_value_array_get_size(array));
  for (guint i = 0; i < texts.size(); ++i) texts[i] = text_of(gst_value_array_get_value(array, i));
  return texts;
}

}  // namespace tpu::gst
