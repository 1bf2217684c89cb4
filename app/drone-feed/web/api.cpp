#include "app/drone-feed/web/api.h"

#include <algorithm>
#include <cmath>

#include "app/common/json.h"
#include "app/drone-feed/base/log.h"
#include "plugins/settings/table.h"

namespace tpu::feed {
namespace {

constexpr int kApiVersion = 1;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

bool takes_number(const Key& key) {
  const ValueKind kind = key.rule.kind;
  return kind == ValueKind::kInteger || kind == ValueKind::kFraction || kind == ValueKind::kNumber;
}

Json settings_object(const PageSettings& present) {
  Json settings = {{"record", or_null(present.record)}};
  for (const auto& [live, value] : present.values) {
    const Key& key = *live;
    Json& entry = settings[key.leaf()] = value;
    if (takes_number(key)) entry = g_ascii_strtod(value.c_str(), nullptr);
    if (key.rule.kind == ValueKind::kInteger) entry = entry.get<int64_t>();
    if (key.rule.kind == ValueKind::kSwitch) entry = value == "true";
  }
  return settings;
}

Json inference_object(const InferenceStats& stats) {
  if (stats.backend.empty()) return {};
  return {
      {"backend", stats.backend},
      {"state", stats.device_state},
      {"simulated", stats.simulated},
      {"frame_rate", rounded(stats.frame_rate, 1)},
      {"inference_rate", rounded(stats.inference_rate, 1)},
      {"result_age_ms", stats.result_age_ms < 0 ? Json() : Json(std::lround(stats.result_age_ms))},
      {"temperature", or_null(stats.temperature)},
      {"faults", stats.faults}};
}

Json aircraft_object(const Aircraft& aircraft) {
  Json known = Json::object();
  if (const auto& position = aircraft.position) {
    known["place"] = {position->place.latitude, position->place.longitude};
    known["height_m"] = rounded(position->height, 1);
  }
  if (aircraft.attitude) known["heading_degrees"] = rounded(aircraft.attitude->angles.yaw, 1);
  if (aircraft.gps) known["satellites"] = aircraft.gps->satellites;
  if (aircraft.battery) known["battery_volts"] = rounded(aircraft.battery->volts, 1);
  if (!aircraft.problem.empty()) known["problem"] = aircraft.problem;
  return known;
}

Json object_in(const std::string& body, const char* example) {
  Json parsed = Json::parse(body, nullptr, false);
  if (parsed.is_object()) return parsed;
  refuse("the request must be a JSON object, such as ", example);
}

const Key& live_key(const std::string& name, const LiveSettings::Values& live) {
  std::vector<std::string> names = {"record"};
  for (const auto& [key, value] : live) {
    if (key->leaf() == name || key->name == name) return *key;
    names.push_back(key->leaf());
  }
  refuse("it is not one of the settings that can change while running: ", join(names, ", "));
}

bool switch_in(const Json& value) {
  if (!value.is_boolean()) refuse("it must be true or false");
  return value;
}

std::string words_in(const Json& value) {
  if (!value.is_string() || printable(value.get<std::string>()) != value.get<std::string>()) {
    refuse("it must be one line of text");
  }
  return value;
}

std::string value_for(const Key& key, const Json& value) {
  if (key.rule.kind == ValueKind::kSwitch) return switch_in(value) ? "true" : "false";
  if (takes_number(key)) {
    if (!value.is_number()) refuse("it must be a number");
    return value.dump();
  }
  if (key.rule.kind != ValueKind::kList || !value.is_array()) return words_in(value);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(item.is_number() ? item.dump() : words_in(item));
  return join(items, ",");
}

}  // namespace

std::string status_json(const Status& status, const PageFacts& facts) {
  Json warnings = Json::array();
  if (status.undervoltage) warnings.push_back(kUndervoltageWarning);
  for (const Fault& fault : status.faults) warnings.push_back(printable(redact(fault.text)));
  return json_text({{"version", kApiVersion},
                    {"uptime_ms", uptime() / std::chrono::milliseconds(1)},
                    {"has_password", facts.has_password},
                    {"has_signal", status.has_signal},
                    {"frames", facts.frames},
                    {"viewers", status.viewers},
                    {"inference", inference_object(status.inference)},
                    {"aircraft", aircraft_object(facts.aircraft)},
                    {"undervoltage", status.undervoltage},
                    {"free_bytes", or_null(facts.free_bytes)},
                    {"recording", status.recording},
                    {"finds_sightings", status.facts.finds_sightings},
                    {"keeps_marks", status.keeps_marks},
                    {"unsaved", status.unsaved},
                    {"run", facts.run_number ? Json(facts.run_number) : Json()},
                    {"settings", settings_object(facts.settings)},
                    {"warnings", std::move(warnings)}});
}

std::string settings_json(const PageSettings& settings) {
  return json_text(settings_object(settings));
}

std::string start_json(const StreamStart& start) {
  vision::OverlayOptions options;
  const SettingList overlay = overlay_settings(options);
  const Setting& style = *std::ranges::find(overlay, "style", &Setting::name);
  return json_text({{"resumed", start.resumed},
                    {"run", start.run},
                    {"styles", style.rule.choices},
                    {"is_review", start.is_review},
                    {"is_present", start.is_present}});
}

std::string files_json(const Runs& stored_runs, const Recordings& stored_recordings) {
  Json runs = Json::array(), recordings = Json::array();
  for (const Runs::Entry& run : stored_runs.list()) {
    runs.push_back({{"name", run.name},
                    {"started_ms",
                     run.started ? Json(run.started->time_since_epoch().count() / 1000) : Json()},
                    {"source", run.source},
                    {"has_report", run.has_report}});
  }
  for (const auto& [name, bytes] : stored_recordings.list()) {
    recordings.push_back({{"name", name}, {"bytes", bytes}});
  }
  Json files = {{"runs", stored_runs.folder.empty() ? Json() : runs},
                {"recordings", stored_recordings.folder.empty() ? Json() : recordings}};
  for (const std::filesystem::path& folder : {stored_recordings.folder, stored_runs.folder}) {
    if (const std::string problem = folder.empty() ? "" : why_unreadable(folder); !problem.empty())
      files["problem"] = printable(problem);
  }
  return json_text(files);
}

std::string with_warning(const std::string& object, const std::string& text) {
  Json reply = Json::parse(object);
  reply["warning"] = text;
  return json_text(reply);
}

std::string error_json(const std::string& text) {
  return json_text({{"error", printable(redact(text))}}) + '\n';
}

SettingsChange parse_settings(const std::string& body, const LiveSettings::Values& live) {
  SettingsChange request;
  const Json asked = object_in(body, R"({"threshold": 0.6})");
  for (const auto& entry : asked.items()) {
    try {
      if (entry.key() == "record") {
        request.record = switch_in(entry.value());
      } else {
        const Key& key = live_key(entry.key(), live);
        key.rule.check(request.values[key.name] = value_for(key, entry.value()));
      }
    } catch (const Error& error) {
      refuse(entry.key(), ": ", error.what());
    }
  }
  return request;
}

Verdict parse_verdict(const std::string& body) {
  const Json asked = object_in(body, R"({"verdict": "dismissed"})");
  if (const auto verdict = asked.find("verdict"); verdict != asked.end()) {
    if (*verdict == "confirmed") return Verdict::kConfirmed;
    if (*verdict == "dismissed") return Verdict::kDismissed;
    if (verdict->is_null()) return Verdict::kNone;
  }
  refuse(R"(verdict: it must be "confirmed", "dismissed" or null)");
}

}  // namespace tpu::feed
