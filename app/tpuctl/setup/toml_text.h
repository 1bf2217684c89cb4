// drone-feed's configuration file, read as plain values and edited in place.
#pragma once

#include <filesystem>

#include "app/common/json.h"

namespace tpu::ctl {

/// An object with a member for each "section.key". Throws Error, which names `file`.
Json toml_values(std::string_view text, const std::filesystem::path& file);

/// Makes the text hold just these values, and leaves its other lines and its comments alone.
std::string with_toml_values(std::string_view text, const Json& values);

/// Null if there is none.
inline Json value_at(const Json& values, const std::string& key) {
  return values.value(key, Json());
}

/// What a key holds if that is of the same kind as `otherwise`.
template <class Value>
Value value_or(const Json& values, const std::string& key, const Value& otherwise) {
  const Json value = value_at(values, key);
  const bool fits =
      Json(otherwise).is_number() ? value.is_number() : value.type() == Json(otherwise).type();
  return fits ? value.get<Value>() : otherwise;
}

/// Makes each change from `before` to `after` in `values`, but for keys that have been edited.
Json follow_changes(Json values, const Json& before, const Json& after);

}  // namespace tpu::ctl
